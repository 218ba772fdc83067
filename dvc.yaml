# The study. Each stage lists the packages that it imports, and tests/stages checks that it does.
# `simulate`, `image` and `train` each do all their work in one pool, and make again only the parts that changed.
vars:
  - src: src/sas_fidelity
  # The path makes a queued experiment run its own copy of the code, which is the copy that DVC hashes.
  - run: python src/sas_fidelity/stages

stages:
  link:
    desc: In a clone or a queued experiment, link src/sas_fidelity to the installed package.
    cmd: python -m sas_fidelity.stages.link
    outs: [.sasfid/linked.txt: {cache: false, persist: true}]

  check:
    desc: Validate every parameter before any work starts.
    cmd: ${run} check
    deps:
      - .sasfid/linked.txt
      - ${src}
    params:
      - params.yaml:
    outs: # these and the next stage's persist, so that nothing is removed before a user's files are known to be safe
      - .sasfid/checked.yaml: {cache: false, persist: true}

  inputs:
    desc: Plan the sets and conditions, and hash and link the files that the parameters name outside the project.
    cmd: ${run} inputs
    deps:
      - ${src}/runtime
      - ${src}/core
      - ${src}/simulation
      - ${src}/airsas
      - ${src}/chip_files
      - ${src}/imaging
      - ${src}/rendering
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/diagnosis
      - ${src}/sim_to_real
      - ${src}/study
      - ${src}/stages/__main__.py
      - ${src}/stages/inputs.py
    params: [scenes, measured, simulated, imaging, transfer, background, sweep, .sasfid/checked.yaml: [outside_files]]
    outs:
      [data/inputs/plan.json: &kept {persist: true}, data/inputs/left_out.json: *kept, data/inputs/levels.json: *kept,
       data/inputs/measured.json: *kept, data/inputs/measured_letters.json: *kept,
       data/inputs/measured_targets.json: *kept, data/inputs/measured_background.json: *kept,
       data/inputs/simulated_targets.json: *kept, data/inputs/simulated_background.json: *kept]

  sonar:
    desc: Describe the sonar, from the parameters or from the measured files.
    cmd: ${run} sonar
    deps:
      - data/inputs/measured.json
      - ${src}/runtime
      - ${src}/core
      - ${src}/airsas
      - ${src}/chip_files
      - ${src}/study/common
      - ${src}/study/sets
      - ${src}/stages/__main__.py
      - ${src}/stages/sonar.py
    params: [sonar, measured.channel, measured.sets]
    outs: [data/sonar]

  simulate:
    desc: The pings of every set, from the model, the stand-in or your files.
    cmd: ${run} simulate
    deps:
      - data/sonar
      - data/inputs/plan.json
      - data/inputs/measured.json
      - data/inputs/measured_targets.json
      - data/inputs/measured_background.json
      - data/inputs/simulated_targets.json
      - data/inputs/simulated_background.json
      - data/inputs/left_out.json
      - ${src}/runtime
      - ${src}/core
      - ${src}/simulation
      - ${src}/airsas
      - ${src}/chip_files
      - ${src}/study/common
      - ${src}/study/sets
      - ${src}/stages/__main__.py
      - ${src}/stages/simulate.py
    params: [scenes, seeds.scenes, measured.channel, measured.sets, targets, interface, model, stand_in]
    outs: [data/pings]

  image:
    desc: Clean, compress and beamform every set, or render it from a scene file, and add targets to backgrounds.
    cmd: ${run} image
    deps:
      [data/sonar, data/inputs/plan.json, data/inputs/simulated_background.json, data/pings, "${src}/runtime",
       "${src}/core", "${src}/simulation", "${src}/airsas", "${src}/chip_files", "${src}/imaging", "${src}/rendering",
       "${src}/study/common", "${src}/study/sets", "${src}/stages/__main__.py", "${src}/stages/image.py"]
    params: [scenes, seeds.scenes, imaging.chip_px, imaging.pixel_m, imaging.field_of_view_deg, targets.nominal_m]
    outs: [data/chips, data/composites]

  train:
    desc: Train and evaluate the networks of every condition and control, and those that `tuning` adds.
    cmd: ${run} train
    deps:
      - data/inputs/plan.json
      - data/inputs/levels.json
      - data/chips
      - data/composites
      - ${src}/runtime
      - ${src}/core
      - ${src}/statistics
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/study/common
      - ${src}/study/runs
      - ${src}/stages/__main__.py
      - ${src}/stages/train.py
    params: [seeds.training, repeats, training, networks, tuning]
    outs:
      - models
      - reports/records/targets.json
      - reports/records/sweep.json
      - reports/records/off_sweep.json
      - reports/records/extra.json
      - reports/records/findings.json

  diagnose:
    desc: Optional. What gives the simulation away. The records hold the hashes of the chips and weights.
    cmd: ${run} optional diagnosis
    deps:
      [reports/records/targets.json, reports/records/sweep.json, "${src}/runtime", "${src}/core", "${src}/statistics",
       "${src}/simulation", "${src}/classifier", "${src}/fidelity", "${src}/diagnosis", "${src}/sim_to_real",
       "${src}/study/common", "${src}/study/runs", "${src}/study/optional", "${src}/stages/__main__.py",
       "${src}/stages/optional.py"]
    params: [diagnosis, seeds.training]
    outs: [reports/records/diagnosis.json]

  ladder:
    desc: Optional. The alpha that each effect of the simulator buys, and its cost.
    cmd: ${run} optional ladder
    deps:
      [data/sonar, data/inputs/levels.json, data/chips/measured_targets, data/chips/measured_background,
       data/inputs/simulated_background.json, "${src}/runtime", "${src}/core", "${src}/statistics", "${src}/simulation",
       "${src}/airsas", "${src}/chip_files", "${src}/imaging", "${src}/rendering", "${src}/classifier",
       "${src}/fidelity", "${src}/diagnosis", "${src}/sim_to_real", "${src}/study/common", "${src}/study/sets",
       "${src}/study/runs", "${src}/study/optional", "${src}/stages/__main__.py", "${src}/stages/optional.py"]
    params: [ladder, scenes, seeds, training, networks.custom, targets, interface, imaging, model, stand_in]
    outs: [reports/records/ladder.json, reports/records/ladder_runs.json, reports/records/ladder_seconds.json]

  transfer:
    desc: Optional. What a target classifier loses by training on simulated chips.
    cmd: ${run} optional transfer
    deps:
      [data/sonar, data/inputs/levels.json, data/inputs/measured.json, data/inputs/measured_letters.json,
       data/chips/measured_targets, data/chips/measured_background, data/chips/sweep.json, "${src}/runtime",
       "${src}/core", "${src}/statistics", "${src}/simulation", "${src}/airsas", "${src}/chip_files", "${src}/imaging",
       "${src}/classifier", "${src}/fidelity", "${src}/diagnosis", "${src}/sim_to_real", "${src}/study/common",
       "${src}/study/sets", "${src}/study/runs", "${src}/study/optional", "${src}/stages/__main__.py",
       "${src}/stages/optional.py"]
    params:
      [transfer, scenes, seeds, training, networks.custom, targets, interface, imaging, model, stand_in,
       measured.channel, measured.sets]
    outs: [reports/records/transfer.json, reports/records/transfer_runs.json]

  fit:
    desc: Optional. The model's parameters that best match the measured backgrounds, and their score.
    cmd: ${run} optional fit
    deps:
      [data/sonar, data/inputs/levels.json, data/chips/measured_targets, data/chips/measured_background,
       "${src}/runtime", "${src}/core", "${src}/statistics", "${src}/simulation", "${src}/chip_files", "${src}/imaging",
       "${src}/classifier", "${src}/fidelity", "${src}/diagnosis", "${src}/fitting", "${src}/study/common",
       "${src}/study/sets", "${src}/study/runs", "${src}/study/optional", "${src}/stages/__main__.py",
       "${src}/stages/optional.py"]
    params:
      [scenes, seeds, training, networks.custom, targets, interface, imaging, model, stand_in,
       .sasfid/checked.yaml: [fit]]
    outs: [reports/records/fit.json, reports/records/fit_runs.json]

  report:
    desc: The table, the figures and the page. The records hold the hashes of the chips in the gallery.
    cmd: ${run} report
    deps:
      - reports/records/targets.json
      - reports/records/sweep.json
      - reports/records/extra.json
      - reports/records/findings.json
      - reports/records/diagnosis.json
      - reports/records/ladder.json
      - reports/records/ladder_seconds.json
      - reports/records/transfer.json
      - reports/records/fit.json
      - ${src}/runtime
      - ${src}/core
      - ${src}/statistics
      - ${src}/simulation
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/diagnosis
      - ${src}/fitting
      - ${src}/sim_to_real
      - ${src}/study/common
      - ${src}/study/conditions.py
      - ${src}/study/runs
      - ${src}/study/optional/fit_settings.py
      - ${src}/report
      - ${src}/stages/__main__.py
      - ${src}/stages/report.py
    params: [seeds.training, sweep]
    outs:
      [reports/index.html: &in_git {cache: false}, reports/results.csv: *in_git, reports/gallery.png: *in_git,
       reports/figure2.png: *in_git, reports/figure2.pdf: *in_git,
       reports/figure3.png: *in_git, reports/figure3.pdf: *in_git,
       reports/figure4.png: *in_git, reports/figure4.pdf: *in_git, reports/gap.png: *in_git, reports/gap.pdf: *in_git,
       reports/figure2_short.png: *in_git, reports/figure2_short.pdf: *in_git,
       reports/figure3_short.png: *in_git, reports/figure3_short.pdf: *in_git,
       reports/training_length.png: *in_git, reports/training_length.pdf: *in_git]

  metrics:
    desc: The metrics and plots of the targets and of the chosen density.
    cmd: ${run} metrics
    deps:
      - reports/records/targets.json
      - reports/records/sweep.json
      - reports/records/off_sweep.json
      - reports/records/findings.json
      - ${src}/runtime
      - ${src}/core
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/study/common
      - ${src}/study/conditions.py
      - ${src}/report
      - ${src}/stages/__main__.py
      - ${src}/stages/metrics.py
    params: [background.density]
    outs: [reports/plots/roc.csv: *in_git, reports/plots/loss.csv: *in_git, reports/plots/template.json: *in_git]
    metrics: [reports/metrics.json: *in_git]

  track:
    desc: Copy the run records into MLflow, once each.
    cmd: ${run} track
    deps:
      - reports/records/targets.json
      - reports/records/sweep.json
      - reports/records/off_sweep.json
      - reports/records/extra.json
      - reports/records/ladder_runs.json
      - reports/records/transfer.json
      - reports/records/transfer_runs.json
      - reports/records/fit.json
      - reports/records/fit_runs.json
      - ${src}/runtime
      - ${src}/core
      - ${src}/statistics
      - ${src}/simulation
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/fitting
      - ${src}/sim_to_real
      - ${src}/study/common
      - ${src}/study/conditions.py
      - ${src}/study/runs
      - ${src}/study/optional/fit_settings.py
      - ${src}/report
      - ${src}/tracking
      - ${src}/stages/__main__.py
      - ${src}/stages/track.py
    outs: [reports/tracked.txt: *in_git]

plots:
  - ROC curves, mean over networks:
      template: reports/plots/template.json
      x: false_positive_rate
      y: {reports/plots/roc.csv: true_positive_rate}
      x_label: False-positive rate
      y_label: True-positive rate
  - Training loss, mean over networks:
      template: reports/plots/template.json
      x: step
      y: {reports/plots/loss.csv: training_loss}
      x_label: Training step
      y_label: Cross-entropy
