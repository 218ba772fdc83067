"""What MLflow is told of a ranking."""

from sas_fidelity.fidelity.versions import Ranking, Version
from sas_fidelity.runtime.fingerprints import sha256
from sas_fidelity.tracking.entries import KEY_TAG, Entry, as_curves


def version_entries(ranking: Ranking) -> list[Entry]:
    """One run a simulator, so that a chart of `gap` follows them from one comparison to the next."""

    def entry(own: Version) -> Entry:
        key = sha256([own.model_dump_json()])
        single = own.gap.scores | {f"gap.{family}": part for family, part in own.parts.items()}
        tags = {KEY_TAG: key, "measured_source": ranking.measured_source, "simulated_source": own.source}
        if own.verdict:
            single |= own.verdict.scores | {"verdict_alpha": own.alpha}
            tags["verdict_sentence"] = own.verdict.sentence
        if own.finding:
            tags["verdict"] = own.finding
        return Entry(
            own,
            key,
            name=f"{own.name[:100]} ({ranking.measured_source}) {key[:6]}",
            status="FINISHED",
            parameters={"simulator": own.name[:500], **own.settings},
            tags=tags,
            metrics=as_curves(single, {}),
        )

    return list(map(entry, ranking.everything))
