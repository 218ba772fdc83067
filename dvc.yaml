# The study. Every stage lists the packages and the stage modules that it imports, and tests/stages checks that it does.
vars:
  - src: src/sas_fidelity
  # The path makes a queued experiment run its own copy of the code, which is the copy that DVC hashes.
  - run: python src/sas_fidelity/stages

stages:
  link:
    desc: In a clone or a queued experiment, link src/sas_fidelity to the installed package.
    cmd: python -m sas_fidelity.stages.link
    outs:
      - .sasfid/linked.txt: {cache: false, persist: true}

  check:
    desc: Validate every parameter before any work starts.
    cmd: ${run} check .sasfid/checked.yaml
    deps:
      - .sasfid/linked.txt
      - ${src}/core
      - ${src}/runtime
      - ${src}/simulation
      - ${src}/airsas
      - ${src}/chip_files
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/diagnosis
      - ${src}/stages/__main__.py
      - ${src}/stages/beyond.py
      - ${src}/stages/check.py
      - ${src}/stages/conditions.py
      - ${src}/stages/diagnosis_settings.py
      - ${src}/stages/imaging.py
      - ${src}/stages/needs.py
      - ${src}/stages/networks.py
      - ${src}/stages/outputs.py
      - ${src}/stages/project.py
      - ${src}/stages/sources.py
      - ${src}/stages/tuning.py
    params:
      - params.yaml:
    outs: # these and the next stage's persist, so that nothing is removed before a user's files are known to be safe
      - .sasfid/checked.yaml: {cache: false, persist: true}

  inputs:
    desc: Hash and link the files that the parameters name outside the project.
    cmd: ${run} inputs
    deps:
      - ${src}/core
      - ${src}/runtime
      - ${src}/simulation
      - ${src}/airsas
      - ${src}/chip_files
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/diagnosis
      - ${src}/stages/__main__.py
      - ${src}/stages/beyond.py
      - ${src}/stages/imaging.py
      - ${src}/stages/inputs.py
      - ${src}/stages/networks.py
      - ${src}/stages/outputs.py
      - ${src}/stages/project.py
      - ${src}/stages/sources.py
    params:
      - scenes
      - measured
      - simulated
      - imaging
      - transfer
      - background.density
      - sweep.densities
      - .sasfid/checked.yaml:
    outs:
      - data/inputs/measured.json: {persist: true}
      - data/inputs/measured_letters.json: {persist: true}
      - data/inputs/simulated_targets.json: {persist: true}
      - data/inputs/simulated_background.json: {persist: true}
      - data/inputs/measured_targets.json: {persist: true}
      - data/inputs/measured_background.json: {persist: true}
      - data/inputs/left_out.json: {persist: true}
      - data/inputs/levels.json: {persist: true}

  sonar:
    desc: Describe the sonar, from the parameters or from the measured files.
    cmd: ${run} sonar
    deps:
      - data/inputs/measured.json
      - ${src}/core
      - ${src}/runtime
      - ${src}/simulation
      - ${src}/airsas
      - ${src}/chip_files
      - ${src}/stages/__main__.py
      - ${src}/stages/outputs.py
      - ${src}/stages/project.py
      - ${src}/stages/sonar.py
      - ${src}/stages/sources.py
    params: [sonar, measured.channel, measured.sets]
    outs:
      - data/sonar

  measure:
    matrix: {kind: [targets, background]}
    desc: The measured side's raw pings or your own chips, or else the stand-in's pings.
    cmd: ${run} measure ${item.kind} data/pings/measured_${item.kind}
    deps:
      - data/sonar
      - data/inputs/measured.json
      - data/inputs/measured_${item.kind}.json
      - data/inputs/left_out.json
      - ${src}/core
      - ${src}/runtime
      - ${src}/simulation
      - ${src}/airsas
      - ${src}/chip_files
      - ${src}/stages/__main__.py
      - ${src}/stages/measure.py
      - ${src}/stages/outputs.py
      - ${src}/stages/own_measurements.py
      - ${src}/stages/project.py
      - ${src}/stages/scene_sets.py
      - ${src}/stages/scenes.py
      - ${src}/stages/sources.py
    params: [scenes, seeds.scenes, measured.channel, measured.sets, targets, interface, stand_in]
    outs:
      - data/pings/measured_${item.kind}

  simulate_targets:
    desc: Pings of simulated targets.
    cmd: ${run} simulate targets data/pings/simulated_targets
    deps:
      - data/sonar
      - data/inputs/simulated_targets.json
      - data/inputs/left_out.json
      - ${src}/core
      - ${src}/runtime
      - ${src}/simulation
      - ${src}/stages/__main__.py
      - ${src}/stages/project.py
      - ${src}/stages/scene_sets.py
      - ${src}/stages/scenes.py
      - ${src}/stages/simulate.py
    params: [scenes, seeds.scenes, model, targets]
    outs:
      - data/pings/simulated_targets

  simulate_background:
    matrix:
      density: &densities # duplicates collapse, so a density of the sweep costs nothing more
        - ${sweep.densities[0]}
        - ${sweep.densities[1]}
        - ${sweep.densities[2]}
        - ${sweep.densities[3]}
        - ${sweep.densities[4]}
        - ${background.density}
    desc: Pings of a simulated interface, at one density.
    cmd: ${run} simulate background data/pings/background-${item.density} ${item.density}
    deps:
      - data/sonar
      - data/inputs/simulated_background.json
      - ${src}/core
      - ${src}/runtime
      - ${src}/simulation
      - ${src}/stages/__main__.py
      - ${src}/stages/project.py
      - ${src}/stages/scene_sets.py
      - ${src}/stages/scenes.py
      - ${src}/stages/simulate.py
    params: [scenes, seeds.scenes, model, interface]
    outs:
      - data/pings/background-${item.density}

  simulate_dense_limit:
    desc: Pings of the same model's Gaussian field.
    cmd: ${run} simulate dense_limit data/pings/dense_limit
    deps:
      - data/sonar
      - ${src}/core
      - ${src}/runtime
      - ${src}/simulation
      - ${src}/stages/__main__.py
      - ${src}/stages/project.py
      - ${src}/stages/scene_sets.py
      - ${src}/stages/scenes.py
      - ${src}/stages/simulate.py
    params: [scenes, seeds.scenes, model, interface]
    outs:
      - data/pings/dense_limit

  chips:
    matrix:
      set:
        - measured_targets
        - measured_background
        - simulated_targets
        - dense_limit
        - background-${sweep.densities[0]}
        - background-${sweep.densities[1]}
        - background-${sweep.densities[2]}
        - background-${sweep.densities[3]}
        - background-${sweep.densities[4]}
        - background-${background.density}
    desc: Clean, compress and beamform one set.
    cmd: ${run} chips data/pings/${item.set} data/chips/${item.set}
    deps:
      - data/sonar
      - data/pings/${item.set}
      - ${src}/core
      - ${src}/runtime
      - ${src}/imaging
      - ${src}/stages/__main__.py
      - ${src}/stages/chips.py
      - ${src}/stages/imaging.py
      - ${src}/stages/project.py
      - ${src}/stages/scenes.py
    params: [imaging.chip_px, imaging.pixel_m, imaging.field_of_view_deg, targets.nominal_m]
    outs:
      - data/chips/${item.set}

  composite_targets:
    matrix: {side: [measured, simulated]}
    desc: Measured or simulated targets on the measured background.
    cmd: >-
      ${run} composite data/chips/measured_background data/chips/${item.side}_targets data/chips/measured_targets
      data/composites/${item.side}_composite
    deps:
      - data/chips/measured_background
      - data/chips/measured_targets
      - data/chips/${item.side}_targets
      - ${src}/core
      - ${src}/runtime
      - ${src}/imaging
      - ${src}/stages/__main__.py
      - ${src}/stages/composite.py
      - ${src}/stages/project.py
      - ${src}/stages/scenes.py
    params: [scenes, targets.nominal_m]
    outs:
      - data/composites/${item.side}_composite

  composite_background:
    matrix: {density: *densities}
    desc: A simulated background under the measured targets.
    cmd: >-
      ${run} composite data/chips/measured_targets data/chips/background-${item.density}
      data/chips/measured_background data/composites/background-${item.density}
    deps:
      - data/chips/measured_background
      - data/chips/measured_targets
      - data/chips/background-${item.density}
      - ${src}/core
      - ${src}/runtime
      - ${src}/imaging
      - ${src}/stages/__main__.py
      - ${src}/stages/composite.py
      - ${src}/stages/project.py
      - ${src}/stages/scenes.py
    params: [scenes, targets.nominal_m]
    outs:
      - data/composites/background-${item.density}

  train_targets:
    desc: Figure 2, solid bars.
    cmd: ${run} train networks.study data/chips/measured_targets data/chips/simulated_targets models/targets
    deps:
      - data/inputs/levels.json
      - data/chips/measured_targets
      - data/chips/simulated_targets
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/stages/__main__.py
      - ${src}/stages/chip_sets.py
      - ${src}/stages/imaging.py
      - ${src}/stages/model_files.py
      - ${src}/stages/networks.py
      - ${src}/stages/project.py
      - ${src}/stages/train.py
      - ${src}/stages/trained.py
    params: [seeds.training, repeats, training, networks.study, networks.custom]
    outs:
      - models/targets

  train_targets_on_background:
    desc: Figure 2, hatched bars.
    cmd: >-
      ${run} train networks.study data/composites/measured_composite data/composites/simulated_composite
      models/targets_on_background
    deps:
      - data/inputs/levels.json
      - data/composites/measured_composite
      - data/composites/simulated_composite
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/stages/__main__.py
      - ${src}/stages/chip_sets.py
      - ${src}/stages/imaging.py
      - ${src}/stages/model_files.py
      - ${src}/stages/networks.py
      - ${src}/stages/project.py
      - ${src}/stages/train.py
      - ${src}/stages/trained.py
    params: [seeds.training, repeats, training, networks.study, networks.custom]
    outs:
      - models/targets_on_background

  train_background:
    matrix: {density: *densities}
    desc: Figure 3a.
    cmd: >-
      ${run} train networks.study data/chips/measured_background data/chips/background-${item.density}
      models/background-${item.density}
    deps:
      - data/inputs/levels.json
      - data/chips/measured_background
      - data/chips/background-${item.density}
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/stages/__main__.py
      - ${src}/stages/chip_sets.py
      - ${src}/stages/imaging.py
      - ${src}/stages/model_files.py
      - ${src}/stages/networks.py
      - ${src}/stages/project.py
      - ${src}/stages/train.py
      - ${src}/stages/trained.py
    params: [seeds.training, repeats, training, networks.study, networks.custom]
    outs:
      - models/background-${item.density}

  train_background_with_targets:
    matrix: {density: *densities}
    desc: Figure 3b.
    cmd: >-
      ${run} train networks.study data/composites/measured_composite data/composites/background-${item.density}
      models/background_with_targets-${item.density}
    deps:
      - data/inputs/levels.json
      - data/composites/measured_composite
      - data/composites/background-${item.density}
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/stages/__main__.py
      - ${src}/stages/chip_sets.py
      - ${src}/stages/imaging.py
      - ${src}/stages/model_files.py
      - ${src}/stages/networks.py
      - ${src}/stages/project.py
      - ${src}/stages/train.py
      - ${src}/stages/trained.py
    params: [seeds.training, repeats, training, networks.study, networks.custom]
    outs:
      - models/background_with_targets-${item.density}

  train_dense_limit:
    matrix: {density: *densities}
    desc: Figure 4.
    cmd: >-
      ${run} train networks.dense_limit data/chips/dense_limit data/chips/background-${item.density}
      models/dense_limit-${item.density}
    deps:
      - data/inputs/levels.json
      - data/chips/dense_limit
      - data/chips/background-${item.density}
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/stages/__main__.py
      - ${src}/stages/chip_sets.py
      - ${src}/stages/imaging.py
      - ${src}/stages/model_files.py
      - ${src}/stages/networks.py
      - ${src}/stages/project.py
      - ${src}/stages/train.py
      - ${src}/stages/trained.py
    params: [seeds.training, repeats, training, networks.dense_limit, networks.custom]
    outs:
      - models/dense_limit-${item.density}

  train_controls:
    desc: Early against late measured scenes, and measured against blurred.
    cmd: ${run} controls models/controls data/chips/measured_targets data/chips/measured_background
    deps:
      - data/inputs/levels.json
      - data/chips/measured_targets
      - data/chips/measured_background
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/stages/__main__.py
      - ${src}/stages/chip_sets.py
      - ${src}/stages/controls.py
      - ${src}/stages/imaging.py
      - ${src}/stages/model_files.py
      - ${src}/stages/networks.py
      - ${src}/stages/project.py
      - ${src}/stages/trained.py
    params: [seeds.training, training, networks.study, networks.custom]
    outs:
      - models/controls

  evaluate_targets:
    desc: ROC, AUC and alpha of Figure 2's runs.
    cmd: ${run} evaluate reports/records/targets.json models/targets models/targets_on_background
    deps:
      - models/targets
      - models/targets_on_background
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/stages/__main__.py
      - ${src}/stages/conditions.py
      - ${src}/stages/evaluate.py
      - ${src}/stages/project.py
      - ${src}/stages/trained.py
    outs:
      - reports/records/targets.json

  evaluate_background:
    matrix: {density: *densities}
    desc: ROC, AUC and alpha of one density's runs.
    cmd: >-
      ${run} evaluate reports/records/background-${item.density}.json models/background-${item.density}
      models/background_with_targets-${item.density} models/dense_limit-${item.density}
    deps:
      - models/background-${item.density}
      - models/background_with_targets-${item.density}
      - models/dense_limit-${item.density}
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/stages/__main__.py
      - ${src}/stages/conditions.py
      - ${src}/stages/evaluate.py
      - ${src}/stages/project.py
      - ${src}/stages/trained.py
    outs:
      - reports/records/background-${item.density}.json

  findings:
    desc: The controls' results, and the paper's three claims.
    cmd: ${run} findings reports/records/findings.json
    deps:
      - models/controls
      - models/targets
      - models/targets_on_background
      - models/background-${sweep.densities[0]}
      - models/background-${sweep.densities[1]}
      - models/background-${sweep.densities[2]}
      - models/background-${sweep.densities[3]}
      - models/background-${sweep.densities[4]}
      - models/background_with_targets-${sweep.densities[0]}
      - models/background_with_targets-${sweep.densities[1]}
      - models/background_with_targets-${sweep.densities[2]}
      - models/background_with_targets-${sweep.densities[3]}
      - models/background_with_targets-${sweep.densities[4]}
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/stages/__main__.py
      - ${src}/stages/conditions.py
      - ${src}/stages/findings.py
      - ${src}/stages/project.py
    params: [sweep.densities]
    outs:
      - reports/records/findings.json

  tune:
    desc: Optional. A network tuned by Optuna, and ResNet-18.
    cmd: ${run} tune models/extra reports/records/extra.json
    deps:
      - data/inputs/levels.json
      - data/chips/measured_targets
      - data/chips/simulated_targets
      - data/chips/measured_background
      - data/composites/measured_composite
      - data/composites/simulated_composite
      - data/chips/background-${sweep.densities[0]}
      - data/chips/background-${sweep.densities[1]}
      - data/chips/background-${sweep.densities[2]}
      - data/chips/background-${sweep.densities[3]}
      - data/chips/background-${sweep.densities[4]}
      - data/composites/background-${sweep.densities[0]}
      - data/composites/background-${sweep.densities[1]}
      - data/composites/background-${sweep.densities[2]}
      - data/composites/background-${sweep.densities[3]}
      - data/composites/background-${sweep.densities[4]}
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/stages/__main__.py
      - ${src}/stages/chip_sets.py
      - ${src}/stages/conditions.py
      - ${src}/stages/evaluate.py
      - ${src}/stages/extra_networks.py
      - ${src}/stages/imaging.py
      - ${src}/stages/model_files.py
      - ${src}/stages/networks.py
      - ${src}/stages/project.py
      - ${src}/stages/trained.py
      - ${src}/stages/tune.py
      - ${src}/stages/tuning.py
    params: [seeds.training, repeats, training, tuning]
    outs:
      - models/extra
      - reports/records/extra.json

  diagnose:
    desc: What gives the simulation away, if diagnosis.enabled.
    cmd: >-
      ${run} diagnose reports/records/diagnosis.json reports/records/targets.json
      reports/records/background-${sweep.densities[0]}.json reports/records/background-${sweep.densities[1]}.json
      reports/records/background-${sweep.densities[2]}.json reports/records/background-${sweep.densities[3]}.json
      reports/records/background-${sweep.densities[4]}.json
    deps:
      - data/inputs/levels.json
      - reports/records/targets.json
      - reports/records/background-${sweep.densities[0]}.json
      - reports/records/background-${sweep.densities[1]}.json
      - reports/records/background-${sweep.densities[2]}.json
      - reports/records/background-${sweep.densities[3]}.json
      - reports/records/background-${sweep.densities[4]}.json
      - models/targets
      - models/targets_on_background
      - models/background-${sweep.densities[0]}
      - models/background-${sweep.densities[1]}
      - models/background-${sweep.densities[2]}
      - models/background-${sweep.densities[3]}
      - models/background-${sweep.densities[4]}
      - data/chips/measured_targets
      - data/chips/simulated_targets
      - data/chips/measured_background
      - data/chips/dense_limit
      - data/composites/measured_composite
      - data/composites/simulated_composite
      - data/chips/background-${sweep.densities[0]}
      - data/chips/background-${sweep.densities[1]}
      - data/chips/background-${sweep.densities[2]}
      - data/chips/background-${sweep.densities[3]}
      - data/chips/background-${sweep.densities[4]}
      - data/composites/background-${sweep.densities[0]}
      - data/composites/background-${sweep.densities[1]}
      - data/composites/background-${sweep.densities[2]}
      - data/composites/background-${sweep.densities[3]}
      - data/composites/background-${sweep.densities[4]}
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/diagnosis
      - ${src}/stages/__main__.py
      - ${src}/stages/chip_sets.py
      - ${src}/stages/conditions.py
      - ${src}/stages/diagnose.py
      - ${src}/stages/diagnosed_study.py
      - ${src}/stages/diagnosis_settings.py
      - ${src}/stages/imaging.py
      - ${src}/stages/project.py
      - ${src}/stages/trained.py
    params: [diagnosis, seeds.training]
    outs:
      - reports/records/diagnosis.json

  ladder:
    desc: "Optional: the alpha that each effect of the simulator buys, and its cost."
    cmd: >-
      ${run} ladder reports/records/ladder.json reports/records/ladder_runs.json reports/records/ladder_seconds.json
    deps:
      - data/inputs/levels.json
      - data/sonar
      - data/chips/measured_targets
      - data/chips/measured_background
      - ${src}/core
      - ${src}/runtime
      - ${src}/simulation
      - ${src}/imaging
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/diagnosis
      - ${src}/stages/__main__.py
      - ${src}/stages/beyond.py
      - ${src}/stages/chip_sets.py
      - ${src}/stages/composite.py
      - ${src}/stages/held_scenes.py
      - ${src}/stages/imaging.py
      - ${src}/stages/ladder.py
      - ${src}/stages/ladder_study.py
      - ${src}/stages/model_files.py
      - ${src}/stages/networks.py
      - ${src}/stages/project.py
      - ${src}/stages/scene_sets.py
      - ${src}/stages/scenes.py
      - ${src}/stages/study_setup.py
      - ${src}/stages/trained.py
      - ${src}/stages/workbench.py
    params: [ladder, scenes, seeds, training, networks.custom, targets, interface, imaging, model, stand_in]
    outs:
      - reports/records/ladder.json
      - reports/records/ladder_runs.json
      - reports/records/ladder_seconds.json

  transfer:
    desc: "Optional: what a target classifier loses by training on simulated chips."
    cmd: >-
      ${run} transfer reports/records/transfer.json reports/records/transfer_runs.json data/chips/simulated_targets
      data/chips/dense_limit data/chips/background-${sweep.densities[0]} data/chips/background-${sweep.densities[1]}
      data/chips/background-${sweep.densities[2]} data/chips/background-${sweep.densities[3]}
      data/chips/background-${sweep.densities[4]}
    deps:
      - data/inputs/levels.json
      - data/sonar
      - data/inputs/measured.json
      - data/inputs/measured_letters.json
      - data/chips/measured_targets
      - data/chips/measured_background
      - data/chips/simulated_targets
      - data/chips/dense_limit
      - data/chips/background-${sweep.densities[0]}
      - data/chips/background-${sweep.densities[1]}
      - data/chips/background-${sweep.densities[2]}
      - data/chips/background-${sweep.densities[3]}
      - data/chips/background-${sweep.densities[4]}
      - ${src}/core
      - ${src}/runtime
      - ${src}/simulation
      - ${src}/airsas
      - ${src}/chip_files
      - ${src}/imaging
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/diagnosis
      - ${src}/stages/__main__.py
      - ${src}/stages/beyond.py
      - ${src}/stages/chip_sets.py
      - ${src}/stages/composite.py
      - ${src}/stages/held_scenes.py
      - ${src}/stages/imaging.py
      - ${src}/stages/model_files.py
      - ${src}/stages/networks.py
      - ${src}/stages/outputs.py
      - ${src}/stages/project.py
      - ${src}/stages/scene_sets.py
      - ${src}/stages/scenes.py
      - ${src}/stages/sources.py
      - ${src}/stages/study_setup.py
      - ${src}/stages/trained.py
      - ${src}/stages/transfer.py
      - ${src}/stages/transfer_study.py
      - ${src}/stages/workbench.py
    params:
      [transfer, measured.channel, measured.sets, scenes, seeds, training, networks.custom, targets, interface, imaging,
       model, stand_in]
    outs:
      - reports/records/transfer.json
      - reports/records/transfer_runs.json

  report:
    desc: The figures and the table of the sweep.
    cmd: >-
      ${run} report reports/records/findings.json reports/records/targets.json reports/records/extra.json
      reports/records/background-${sweep.densities[0]}.json
      reports/records/background-${sweep.densities[1]}.json reports/records/background-${sweep.densities[2]}.json
      reports/records/background-${sweep.densities[3]}.json reports/records/background-${sweep.densities[4]}.json
    deps:
      - reports/records/findings.json
      - reports/records/extra.json
      - reports/records/targets.json
      - reports/records/background-${sweep.densities[0]}.json
      - reports/records/background-${sweep.densities[1]}.json
      - reports/records/background-${sweep.densities[2]}.json
      - reports/records/background-${sweep.densities[3]}.json
      - reports/records/background-${sweep.densities[4]}.json
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/report
      - ${src}/stages/__main__.py
      - ${src}/stages/report.py
    outs:
      - reports/results.csv: {cache: false}
      - reports/figure2.png: {cache: false}
      - reports/figure2.pdf: {cache: false}
      - reports/figure3.png: {cache: false}
      - reports/figure3.pdf: {cache: false}
      - reports/figure2_short.png: {cache: false}
      - reports/figure2_short.pdf: {cache: false}
      - reports/figure3_short.png: {cache: false}
      - reports/figure3_short.pdf: {cache: false}
      - reports/figure4.png: {cache: false}
      - reports/figure4.pdf: {cache: false}
      - reports/training_length.png: {cache: false}
      - reports/training_length.pdf: {cache: false}

  gallery:
    desc: Measured beside simulated chips.
    cmd: >-
      ${run} gallery reports/gallery.png data/chips/measured_targets data/chips/simulated_targets
      data/composites/measured_composite data/composites/simulated_composite data/chips/measured_background
      data/chips/background-${sweep.densities[4]} data/chips/background-${sweep.densities[2]}
      data/chips/background-${sweep.densities[0]}
    deps:
      - data/inputs/levels.json
      - data/chips/measured_targets
      - data/chips/simulated_targets
      - data/composites/measured_composite
      - data/composites/simulated_composite
      - data/chips/measured_background
      - data/chips/background-${sweep.densities[4]}
      - data/chips/background-${sweep.densities[2]}
      - data/chips/background-${sweep.densities[0]}
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/report
      - ${src}/stages/__main__.py
      - ${src}/stages/chip_sets.py
      - ${src}/stages/gallery.py
      - ${src}/stages/imaging.py
      - ${src}/stages/project.py
      - ${src}/stages/trained.py
    params: [seeds.training]
    outs:
      - reports/gallery.png: {cache: false}

  metrics:
    desc: The metrics and plots of the targets and of the chosen density.
    cmd: >-
      ${run} metrics reports/records/findings.json reports/records/targets.json
      reports/records/background-${background.density}.json
    deps:
      - reports/records/findings.json
      - reports/records/targets.json
      - reports/records/background-${background.density}.json
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/report
      - ${src}/stages/__main__.py
      - ${src}/stages/metrics.py
    outs:
      - reports/plots/roc.csv: {cache: false}
      - reports/plots/loss.csv: {cache: false}
      - reports/plots/template.json: {cache: false}
    metrics:
      - reports/metrics.json: {cache: false}

  page:
    desc: The verdicts, figures, claims, controls and chips, on one page.
    cmd: >-
      ${run} page reports/records/findings.json reports/records/targets.json
      reports/records/background-${sweep.densities[0]}.json reports/records/background-${sweep.densities[1]}.json
      reports/records/background-${sweep.densities[2]}.json reports/records/background-${sweep.densities[3]}.json
      reports/records/background-${sweep.densities[4]}.json
      reports/records/extra.json
    deps:
      - reports/records/extra.json
      - reports/records/diagnosis.json
      - reports/records/ladder.json
      - reports/records/ladder_seconds.json
      - reports/records/transfer.json
      - reports/records/findings.json
      - reports/records/targets.json
      - reports/records/background-${sweep.densities[0]}.json
      - reports/records/background-${sweep.densities[1]}.json
      - reports/records/background-${sweep.densities[2]}.json
      - reports/records/background-${sweep.densities[3]}.json
      - reports/records/background-${sweep.densities[4]}.json
      - reports/figure2.png
      - reports/figure3.png
      - reports/figure2_short.png
      - reports/figure3_short.png
      - reports/figure4.png
      - reports/training_length.png
      - reports/gallery.png
      - ${src}/core
      - ${src}/runtime
      - ${src}/simulation
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/diagnosis
      - ${src}/report
      - ${src}/stages/__main__.py
      - ${src}/stages/page.py
    outs:
      - reports/index.html: {cache: false}

  track:
    desc: Copy the run records into MLflow, once each.
    cmd: >-
      ${run} track reports/tracked.txt reports/records/targets.json
      reports/records/background-${sweep.densities[0]}.json reports/records/background-${sweep.densities[1]}.json
      reports/records/background-${sweep.densities[2]}.json reports/records/background-${sweep.densities[3]}.json
      reports/records/background-${sweep.densities[4]}.json reports/records/background-${background.density}.json
      reports/records/ladder_runs.json reports/records/transfer_runs.json reports/records/extra.json
    deps:
      - reports/records/extra.json
      - reports/records/ladder_runs.json
      - reports/records/transfer_runs.json
      - reports/records/targets.json
      - reports/records/background-${sweep.densities[0]}.json
      - reports/records/background-${sweep.densities[1]}.json
      - reports/records/background-${sweep.densities[2]}.json
      - reports/records/background-${sweep.densities[3]}.json
      - reports/records/background-${sweep.densities[4]}.json
      - reports/records/background-${background.density}.json
      - ${src}/core
      - ${src}/runtime
      - ${src}/classifier
      - ${src}/fidelity
      - ${src}/report
      - ${src}/tracking
      - ${src}/stages/__main__.py
      - ${src}/stages/project.py
      - ${src}/stages/track.py
    outs:
      - reports/tracked.txt: {cache: false}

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
