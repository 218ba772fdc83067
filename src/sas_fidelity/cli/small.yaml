# What `sasfid init --small` changes in params.yaml: a short track, small chips and three networks.
# The physics and the training schedule stay as they are.
scenes: 12
background: {density: 128}
sweep: {densities: [32, 128]}
sonar: {n_pings: 301, n_samples: 1000}
targets:
  nominal_m: [[0.8, 0.6], [1.2, 0.6], [0.8, 1.0], [1.2, 1.0]]
  square_m: 0.1
interface: {x_m: [0.4, 1.6], y_m: [0.2, 1.4]}
imaging: {chip_px: 112}
networks: {study: [K, M, "N"], dense_limit: [K, M]}
