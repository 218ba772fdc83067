# Mine-like objects on five kinds of seabed:  sasfid generate scene.yaml --count 1000 --out chips
# docs/training-sets.md lists every key. Each scene draws its own value from any of these:
#
#   [1, 2]            a range                  [sand, mud]                   a choice of words
#   {log: [1, 100]}   even in the logarithm    {one_of: {sand: 3, mud: 1}}   a choice with weights
format_version: 1

sonar:
  preset: water-300khz # any of its options may follow
  altitude_m: [9, 11]
  noise_level_db: [48, 53] # the floor of the image, which fills the shadows

chip: {size_px: 256, pixel_m: 0.02} # 5.12 m square
range_m: [34, 52] # of the chip's middle, over the ground

seabed:
  one_of:
    - weight: 2 # smooth sand
      roughness_m: [0.005, 0.02]
      patchiness_db: [0.5, 2]
    - weight: 3 # sand ripples
      roughness_m: [0.005, 0.015]
      ripples: {amplitude_m: [0.01, 0.035], wavelength_m: [0.35, 0.8], direction_deg: [40, 140]}
      ripple_sharpness: [0.1, 0.4]
    - weight: 2 # patches of rippled sand in silt
      sediment: silt
      strength_db: [0, 3]
      roughness_m: [0.005, 0.015]
      patches:
        - share: [0.3, 0.7]
          length_m: [2, 4]
          edge: 0.2
          raggedness: 0.03
          seabed:
            ripples: {amplitude_m: [0.015, 0.035], wavelength_m: [0.35, 0.7], direction_deg: [50, 130]}
            ripple_sharpness: [0.1, 0.4]
    - weight: 1 # mud
      sediment: mud
      strength_db: [2, 5]
      roughness_m: [0.005, 0.015]
      patchiness_db: [1, 2]
    - weight: 2 # rough ground with loose rocks
      sediment: [sand, gravel]
      roughness_m: [0.015, 0.04]
      rocks: {per_m2: {log: [0.1, 4]}, diameter_m: [0.08, 0.25]}

targets: # for every class, unless it says otherwise
  heading_deg: [0, 360]
  pitch_deg: [-4, 4]
  buried_share: [0, 0.3] # of its height
  diffuse_db: [-24, -14] # from clean to fouled
  offset_x_m: [-0.5, 0.5] # from the chip's middle
  offset_y_m: [-1.3, -0.7] # toward the sonar, which leaves room for the shadow

classes:
  cylinder: {shape: cylinder, length_m: [1.6, 2.1], diameter_m: [0.45, 0.53]}
  cone: {shape: cone, diameter_m: [0.9, 1.0], top_diameter_m: [0.45, 0.55], height_m: [0.4, 0.48]}
  clutter:
    one_of:
      - {shape: box, length_m: [0.5, 1.4], width_m: [0.4, 0.8], height_m: [0.2, 0.5], roll_deg: [-15, 15]}
      - {shape: sphere, diameter_m: [0.3, 0.6]}
  # mine: {mesh: meshes/mine.stl, unit: mm}  # STL, OBJ or PLY, with z up; the path is from this file
  seabed: {weight: 1} # no shape, so bare seabed; a weight of 2 would make it twice as common
