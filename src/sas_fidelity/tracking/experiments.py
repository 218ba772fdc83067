"""The experiments that runs go to, and what MLflow says at the head of each."""

STUDY, BY_DENSITY = "sas-fidelity", "sas-fidelity by density"

_SWITCH = "If you see no runs, choose Model training at the top left."
_SCALES = (
    "α is 0 where simulated chips are always told from measured ones, and 1 where they never are; the gap is 0 where"
    f" they are alike. {_SWITCH}"
)
DESCRIPTIONS = {
    STUDY: "One run for each network, condition and density. The charts show only the first ten runs of a search; for"
    f" trends, open the experiment “{BY_DENSITY}”. {_SCALES}",
    BY_DENSITY: f"One run for each condition. In every chart, the step is the density in points/m. {_SCALES}",
    "sasfid score": f"One run for each network of a score. {_SCALES}",
    "sasfid compare": f"One run for each simulator that was ranked. {_SCALES}",
    "sasfid fit": f"One run for each fit. In its charts, the step is the number of the simulator's call. {_SCALES}",
    "sasfid transfer": f"One run for each simulator. Its loss is the accuracy given up by training on it. {_SWITCH}",
}
