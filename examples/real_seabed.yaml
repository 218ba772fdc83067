# A seabed like that of SASSED, for `sasfid generate`, the study and real_seabed.py. docs/real-seabed.md explains it.
# The survey's sonar and pixel size are not published, so lengths are right in pixels and assumed in metres.
format_version: 1

sonar:
  preset: water-300khz
  altitude_m: 12
  range_m: [60, 90]
  x_m: [-6, 6]
  bandwidth_hz: 38400
  tx_width_m: 0.0643
  rx_width_m: 0.03
  noise_level_db: 41
focus:
  band_taper: 0.9
  squint_taper: 0.573
  defocus_rad: [0.3, 3.06]
  jitter_rad: [0.2, 0.7]
  range_sidelobes_db: -14.5
display: {median_grey: [0.285, 0.315]}
chip: {size_px: [512, 384], pixel_m: 0.025, looks: 1}
range_m: [70.5, 78]

seabed: # rough, packed sand
  strength_db: 0
  roughness_m: [0.01, 0.0189]
  roughness_length_m: 1.4
  roughness_exponent: 3.5
  patchiness_db: 2.2
  patch_length_m: 1.2
  shells: {per_m2: 60, strength_db: -45.0, spread_db: 4}
  hills_m: [0.05, 0.16]
  hill_length_m: 3
  penumbra_m: 0.032
  patches:
    - share: {log: [0.03, 0.7]} # rubble
      length_m: 5
      edge: 0.15
      raggedness: 0.05
      seabed:
        sediment: gravel
        strength_db: -8
        roughness_m: 0.015
        roughness_length_m: 1.5
        rocks: {per_m2: {log: [10, 50]}, diameter_m: [0.08, 0.15], height_ratio: 0.22}
    - share: [0.481, 0.9] # ripples of coarse sand
      length_m: 4.5
      edge: 0.2
      raggedness: 0.008
      height_m: [-0.22, 0.05]
      seabed:
        strength_db: -0.636
        ripples:
          amplitude_m: [0.046, 0.068]
          wavelength_m: [0.68, 0.827]
          direction_deg: [80, 100]
          irregularity: [0.2, 0.45]
        ripple_sharpness: 0.0
        roughness_m: [0.003, 0.007]
        roughness_length_m: 0.5
        patches:
          - share: [0, 0.55] # shorter and more broken
            length_m: 4
            edge: 0.4
            seabed:
              strength_db: 1.5
              ripples: {amplitude_m: 0.031, wavelength_m: [0.44, 0.58], irregularity: 0.65}
              roughness_m: 0.004
              roughness_length_m: 0.5
              ripple_sharpness: 0.35
    - share: [0.05, 0.374] # a dark, soft bottom
      length_m: 3.5
      edge: 0.25
      raggedness: 0.02
      seabed:
        strength_db: [-14, -7]
        patchiness_db: 1.5
        patch_length_m: 1
        shells: {per_m2: 70, strength_db: -55, spread_db: 5}
