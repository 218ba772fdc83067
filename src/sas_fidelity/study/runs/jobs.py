"""The jobs of the study's conditions, of its controls, and of the networks that `tuning` adds."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

from sas_fidelity.classifier.architecture import RESNET, Design, ResNet18
from sas_fidelity.classifier.controls import control_networks
from sas_fidelity.classifier.devices import training_device
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.core.chips import read_chips
from sas_fidelity.fidelity.jobs import Job, Search
from sas_fidelity.fidelity.records import Condition
from sas_fidelity.runtime.fingerprints import work_key
from sas_fidelity.study.common.assembly import Assembly
from sas_fidelity.study.common.folders import About, real_root, scene_paths, scenes_sha256
from sas_fidelity.study.common.params import Params
from sas_fidelity.study.common.plan import MODELS, Pairing, SceneSet
from sas_fidelity.study.runs.networks import Tuning, listed_networks, training_seeds
from sas_fidelity.study.runs.sides import Levels, load_comparison, load_control

_STORE = ".tuning"  # beside DVC's outputs, so that a longer search goes on from a shorter one


class Jobs:
    """Each job's folder is a part of `assembly`, so a job whose inputs are unchanged finds its networks trained."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly, self._sha256 = assembly, cache(scenes_sha256)
        self.schedule = Params().read("training", Schedule)

    def condition(self, pairing: Pairing) -> Job:
        return self._comparing(pairing, pairing.name, listed_networks(pairing.networks))

    def added(self, pairing: Pairing, tuning: Tuning) -> Job:
        """A search runs afresh for each seed, whose test pool holds scenes that another seed tuned on."""
        search = Search(tuning.trials, tuning.most_parameters) if tuning.trials else None
        return self._comparing(
            pairing, f"extra/{pairing.name}", {RESNET: ResNet18()} if tuning.resnet18 else {}, search
        )

    def stored(self, added: Job, pairing: Pairing) -> list[Job]:
        """Each network of an `added` job by itself, in the store, so that switching one on spares the other."""
        if f"extra/{pairing.name}" in self._assembly.kept:
            return []
        origins = [About.read(folder).origin for folder in pairing.folders]
        levels = Levels.read(Params(), pairing)
        shared = added.hashes, origins, levels, self.schedule, added.seeds, training_device()
        alone = [replace(added, search=None), replace(added, networks={})]
        return [
            replace(job, folder=real_root() / _STORE / work_key(shared, job.networks, job.search and job.search[:2]))
            for job in alone
            if job.networks or job.search
        ]

    def control(self, name: str, measured: SceneSet) -> Job:
        params, folder = Params(), measured.folder.absolute()
        chip_shape = read_chips(scene_paths(folder)[0]).values.shape[1:]
        networks, seeds = control_networks(listed_networks("networks.study"), chip_shape), training_seeds(params)[:1]
        levels, about = Levels.read(params), About.read(folder)
        inputs = self._sha256(folder), about, levels, networks, self.schedule, seeds
        return Job(
            Condition(name=name, measured_source=about.source),
            lambda _: load_control(name, folder, levels),
            networks,
            seeds,
            may_be_too_small=True,  # the findings then report it as undecided
            folder=self._assembly.part(f"controls/{measured.name}/{name}", *inputs),
        )

    def _comparing(
        self, pairing: Pairing, name: str, networks: Mapping[str, Design], search: Search | None = None
    ) -> Job:
        params = Params()  # a run's settings leave out which other networks ran beside it
        params.read("training", Schedule)
        seeds, levels = training_seeds(params), Levels.read(params, pairing)
        measured, simulated = map(About.read, pairing.folders)
        hashes = dict(zip(CLASSES, map(self._sha256, pairing.folders), strict=True))
        condition = Condition(
            name=pairing.condition,
            figure=pairing.figure,
            density=pairing.density,
            measured_source=measured.source if pairing.measured.is_measured else "none",
            simulated_source=simulated.source,
            gain_db=simulated.gain_db,
            chips_used=tuple(dict.fromkeys([*measured.used, *simulated.used])),
        )
        return Job(
            condition,
            partial(load_comparison, pairing.folders, levels, overwrite=True),
            networks,
            seeds,
            measured.settings | simulated.settings | params.used,
            hashes,
            search=search and search._replace(store=real_root() / _STORE),  # a path of this machine, so in no key
            differs_by_seed=levels.match,
            folder=self._assembly.part(name, hashes, measured, simulated, params.used, networks, search),
            weights_folder=MODELS / name,
        )
