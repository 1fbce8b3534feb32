"""How many rows any method needs."""

from isingbench.bench.limits.ensembles import Limit, bayes, bayes_risk, fano, fano_risk, le_cam, le_cam_risk

__all__ = ["Limit", "bayes", "bayes_risk", "fano", "fano_risk", "le_cam", "le_cam_risk"]
