# docs/parameters.md explains each value, and docs/method.md says which are the paper's.

scenes: 32 # in each set; half train and half test
seeds:
  scenes: 0
  training: 0
repeats: 1 # trainings of each network, each with the next seed and so its own split

background:
  density: 128 # points per metre; reports/metrics.json describes this one
sweep:
  densities: [32, 64, 128, 256, 512] # of Figures 3 and 4

measured:
  path: null # the root of the AirSAS data set; with no path at all, the stand-in is used
  channel: 1
  sets:
    target: 1 # 1 solid sphere, 2 hollow sphere, 3 letter O, 4 letter Q
    target_environment: 2 # 1 free field, 2 flat interface, 3 proud on a rough one, 4 partly buried
    background_environment: 3
  leave_out: [] # scenes or files to skip, such as [t0e3_07]
  # Or your own pings, chips or pictures, as a file or a folder. What they cannot serve is left out.
  targets_path: null
  background_path: null
  scale: null # linear, db or display
  range_axis: null # x, y, -x or -y: the way in which range grows in the files; null takes y
  match_levels: false # true compares all but the grey levels, which pictures need
  cut: {targets: crop, background: tile} # how larger images become chips
  groups: null # the scenes: folders, files or a CSV file; null reads them from the layout
  group_pattern: null
  independent: false
  variable: null
  axes: null

simulated: # folders of your own pings or chips; null uses the paper's model
  targets_path: null
  background_path: null # or a scene file, such as examples/real_seabed.yaml: see docs/real-seabed.md

sonar: # with measured.path, all but tilt_deg come from the files
  first_x_m: 0.25
  step_m: 0.005
  n_pings: 1001
  height_m: 0.7
  tilt_deg: 25
  receiver_offset_m: [0.03, 0, 0.04]
  piston_diameter_m: 0.0191
  sample_rate_hz: 100000
  n_samples: 3000
  start_hz: 30000
  stop_hz: 10000
  pulse_s: 0.0005
  taper: 0.1
  temperature_c: 20
  humidity_percent: 50
  position_error_m: 0.0001
  sound_speed_error_m_s: 0.03

targets:
  nominal_m: # (x, y) of each target, and so the centre of each chip
    - [1.625, 0.866]
    - [2.375, 0.866]
    - [3.125, 0.866]
    - [3.875, 0.866]
    - [2.0, 1.616]
    - [2.75, 1.616]
    - [3.5, 1.616]
  square_m: 0.3048
  shape: sphere # or elastic_sphere, or the letter O or Q; with measured.path it must be that of measured.sets.target
  diameter_m: 0.102 # of a sphere
  solid: {density_kg_m3: 1150, longitudinal_m_s: 2200, shear_m_s: 950, loss: 0.03} # of an elastic sphere; assumed
  heading_deg: null # of the Q's tail, from +x toward +y; null draws one for each target
  letter: {diameter_m: 0.2032, q_length_m: 0.2503, stroke_m: 0.0381, thickness_m: 0.01905} # the last two are assumed
  reflection: 1

interface:
  x_m: [0.31, 5.19]
  y_m: [0.06, 2.5]
  lambert: 0.033

model:
  pattern_hz: 10000 # this frequency's beam patterns serve all; null keeps each frequency's own
  most_bounces: 1
  calibration: 1
  # The paper's model has none of the rest.
  tweeter_cutoff_hz: null
  noise_rms: 0
  patchiness_db: 0
  patch_length_m: 0.1
  ripples: {amplitude_m: 0, wavelength_m: 0.1, direction_deg: 90, irregularity: 0.25}

stand_in: # what it adds to the model, besides each frequency's own beam pattern and the double bounce
  tweeter_cutoff_hz: 25000
  patchiness_db: 1.5
  patch_length_m: 0.1
  noise_below_background_db: 30

imaging:
  chip_px: 350
  pixel_m: 0.003
  field_of_view_deg: 120
  dynamic_range_db: 40 # below each chip's peak, that the networks see; null follows the measured chips

networks:
  study: [A, B, C, D, E, F, G, H, I, J, K, L, M, "N"]
  dense_limit: [H, I, J, K, L, M, "N"] # of Figure 4
  custom: {} # such as wide: {pre_pool: 2, filters: 8, blocks: [[5], [3, 3]], pools: [4]}

training:
  learning_rate: 0.01
  batch_size: 32
  min_steps: 300
  max_steps: 4800 # of the light networks, H and K to N; the others stop at a quarter of it, but not before 1200
  check_every: 100
  starts: 8 # that race, on the training pool alone
  max_restarts: 3
  device: auto # or cpu, or cuda; auto takes a GPU only where it is the faster

# The rest is off by default.
tuning: # docs/tuning.md: two further networks
  trials: 0 # of Optuna's search, for each condition
  most_parameters: 10000
  resnet18: false
  conditions: [targets, targets_on_background, background, background_with_targets]
  density: 128 # of the last two; one of the sweep's

diagnosis: # docs/diagnosis.md: what gives the simulation away
  enabled: false
  network: null # whose evidence is mapped; null takes the finest of each condition's best

ladder: # docs/beyond.md: the α that each effect buys
  enabled: false
  networks: [H, K, M]
  density: 128 # of the rungs below dense_limit
  effects: [dense_limit, directivity, tweeter, double_bounce, patchiness, noise, shadow] # in the order of the climb
  measured_shadows: false # true if the measured targets lie on a rough interface; it gives the stand-in shadows

transfer: # docs/beyond.md: what a target classifier loses by training on simulated chips
  enabled: false
  networks: [K, L, M] # the judges of alpha
  tasks: [detection, letters] # target against background; O against Q
  target_gain_db: {detection: -15, letters: 0} # weakens the targets of both sides
  measured_percent: [25] # of the measured training scenes, that joins the simulation in each mixture
  simulators: # the model with these effects; a density of null is the dense limit
    sparse: {density: 32, effects: []}
    paper: {density: 128, effects: []}
    dense: {density: null, effects: []}
    even: {density: null, effects: [directivity, tweeter, double_bounce, noise]}
    full: {density: null, effects: [directivity, tweeter, double_bounce, patchiness, noise]}

fit: # docs/fitting.md: the model that best matches the measured backgrounds
  enabled: false
  networks: [H, K, M] # that score it
  scenes: 4 # of each call
  max_calls: null # null takes 60, and 10 for each further option
  rough: false
  parameters: # names in `model`, or density; two numbers are a range, and any other list holds options
    patchiness_db: [0, 4]
    tweeter_cutoff_hz: [12000, 50000]
    pattern_hz: [10000, null]
    density: [128, null] # null is the dense limit
