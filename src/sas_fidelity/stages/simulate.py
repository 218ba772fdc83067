"""The pings of every set, measured and simulated."""

from sas_fidelity.study.common.plan import PINGS, Plan
from sas_fidelity.study.sets.pings import pings_blueprint
from sas_fidelity.study.sets.scenes import make_sets


def main() -> None:
    make_sets(PINGS, ((own.name, pings_blueprint(own)) for own in Plan.read().sets))
