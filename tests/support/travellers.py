"""Simulated surveys with known parameters. They are drawn with the textbook formulas and none of curbwise's code."""

import numpy as np
import pandas as pd

MODES = ["park", "drop_off", "taxi", "ride_hail", "rail", "bus"]
ACCESS_TRUTH = {
    "asc_drop_off": 0.3,
    "asc_taxi": -0.2,
    "asc_ride_hail": 0.1,
    "asc_rail": -0.4,
    "asc_bus": -0.7,
    "b_time": -0.03,
    "b_cost_business": -0.015,
    "b_cost_personal": -0.04,
    "mu_road": 1.5,
    "mu_hired": 3.0,
    "mu_transit": 2.0,
}
NESTS = {"road": ["park", "drop_off", "hired"], "hired": ["taxi", "ride_hail"], "transit": ["rail", "bus"]}


def access_specification(nested=True, **keys):
    alternatives = {
        mode: {
            "utility": {"b_time": f"{mode}_minutes", "b_cost": f"{mode}_dollars"} | ({f"asc_{mode}": 1} if j else {})
        }
        for j, mode in enumerate(MODES)
    }
    alternatives["park"]["available"], alternatives["rail"]["available"] = "has_car", "not missing(rail_minutes)"
    return {
        "choice": "mode",
        "zone": "zone",
        "alternatives": alternatives,
        "nests": {name: {"members": members} for name, members in NESTS.items() if nested},
        "segments": {"business": "purpose == 'business'", "personal": "purpose != 'business'"},
        "by_segment": ["b_cost"],
    } | keys


def nested_probabilities(utilities, nests, values):
    """`utilities` is a frame with −inf for what is not available."""

    def branch(members, scale):
        parts = [branch(nests[m], values[f"mu_{m}"]) if m in nests else (np.exp(utilities[m]), {m: 1}) for m in members]
        total = sum(size**scale for size, _ in parts)
        shares = {
            mode: (size**scale / total).fillna(0) * share for size, within in parts for mode, share in within.items()
        }
        return total ** (1 / scale), shares

    top = [name for name in [*utilities, *nests] if not any(name in members for members in nests.values())]
    return pd.DataFrame(branch(top, 1)[1])[utilities.columns]


def access_probabilities(frame, values, nested=True):
    cost = np.where(frame.purpose == "business", values["b_cost_business"], values["b_cost_personal"])
    utilities = pd.DataFrame(
        {
            m: values.get(f"asc_{m}", 0) + values["b_time"] * frame[f"{m}_minutes"] + cost * frame[f"{m}_dollars"]
            for m in MODES
        }
    ).fillna(-np.inf)
    utilities.loc[frame.has_car == 0, "park"] = -np.inf
    return nested_probabilities(utilities, NESTS if nested else {}, values)


def access_survey(size, seed, values=ACCESS_TRUTH, nested=True):
    """The travellers, the zones, and the two joined. A third of the zones have no rail."""
    rng = np.random.default_rng(seed)
    zones = pd.DataFrame({"zone": np.arange(100, 250)})
    for mode in MODES:
        zones[f"{mode}_minutes"], zones[f"{mode}_dollars"] = rng.uniform(15, 70, 150), rng.uniform(3, 60, 150)
    zones.loc[::3, ["rail_minutes", "rail_dollars"]] = np.nan
    people = pd.DataFrame({"zone": rng.choice(zones.zone, size), "has_car": (rng.random(size) < 0.7).astype(int)})
    people["purpose"] = rng.choice(["business", "holiday", "family"], size)
    below = access_probabilities(people.merge(zones, how="left"), values, nested).cumsum(axis=1).to_numpy()
    people["mode"] = np.array(MODES)[(rng.random((size, 1)) > below).sum(axis=1)]
    return people, zones, people.merge(zones, how="left")


PANEL_TRUTH = {
    "asc_b": 0.4,
    "asc_c": -0.3,
    "b_time": -1.0,
    "b_time_sd": 0.8,
    "b_cost": -0.5,
    "b_cost_sd": 0.6,
    "s": 1.2,
}
PANEL = {
    "choice": "choice",
    "panel": "person",
    "draws": 150,
    "alternatives": {
        "a": {"utility": {"b_time": "time_a", "b_cost": "cost_a"}},
        "b": {"utility": {"asc_b": 1, "b_time": "time_b", "b_cost": "cost_b"}},
        "c": {"utility": {"asc_c": 1, "b_time": "time_c", "b_cost": "cost_c"}, "available": "has_c"},
    },
    "random": {"b_time": "normal", "b_cost": "negative lognormal"},
    "error_components": {"s": ["b", "c"]},
}


def panel_survey(people, seed, truth=PANEL_TRUTH):
    """Each person makes from 4 to 9 choices, and their rows are not together."""
    rng = np.random.default_rng(seed)
    person = rng.permutation(np.repeat(np.arange(people), rng.integers(4, 10, people)))
    size, normal = len(person), rng.standard_normal((3, people))[:, person, None]
    time, cost = rng.uniform(0, 3, (2, size, 3))
    utility = (truth["b_time"] + truth["b_time_sd"] * normal[0]) * time + [0, truth["asc_b"], truth["asc_c"]]
    utility += -np.exp(truth["b_cost"] + truth["b_cost_sd"] * normal[1]) * cost + truth["s"] * normal[2] * [0, 1, 1]
    frame = pd.DataFrame({"person": person, "has_c": rng.random(size) < 0.8})
    frame[["time_a", "time_b", "time_c", "cost_a", "cost_b", "cost_c"]] = np.hstack([time, cost])
    utility[~frame.has_c, 2] = -np.inf
    return frame.assign(choice=np.array(list("abc"))[(utility + rng.gumbel(size=(size, 3))).argmax(axis=1)])


LOADINGS = [1.0, 1.3, 0.8, -1.1]
THRESHOLDS = [-1.5, -0.4, 0.6, 1.8]
ATTITUDES_TRUTH = {
    **{"asc_own": -0.2, "asc_share": 0.3, "b_child": -0.8, "b_price": -1.0},
    **{"own_benefit": 1.0, "own_concern": -0.7, "share_benefit": 0.6, "share_concern": -0.9},
    **{"benefit_degree": 0.6, "benefit_young": 0.9, "benefit_sd": 1.4},
    **{"concern_female": 0.8, "concern_young": -0.5, "concern_sd": 1.2},
}


def attitudes_specification(scale="ordered"):
    """Own, share or shun a driverless car, by its perceived benefits and by concerns about it."""

    def utility(mode):
        attitudes = {f"{mode}_benefit": "benefit", f"{mode}_concern": "concern"}
        return {f"asc_{mode}": 1, "b_price": f"{mode}_price"} | attitudes

    def latent(name, *causes):
        structural, indicators = {f"{name}_{cause}": cause for cause in causes}, [f"{name}{i}" for i in range(4)]
        return {"structural": structural, "indicators": indicators, "scale": scale, "missing": [9]}

    return {
        "choice": "choice",
        "alternatives": {
            "own": {"utility": utility("own") | {"b_child": "child"}},
            "share": {"utility": utility("share")},
            "neither": {},
        },
        "latent": {"benefit": latent("benefit", "degree", "young"), "concern": latent("concern", "female", "young")},
    }


def attitudes_survey(size, seed, scale="ordered", truth=ATTITUDES_TRUTH):
    """A tenth of the answers are missing, some as 9 and some as blanks."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 2, (size, 4)), columns=["degree", "young", "female", "child"])
    utility = rng.gumbel(size=(size, 3))
    for name, causes in (("benefit", ["degree", "young"]), ("concern", ["female", "young"])):
        attitude = sum(truth[f"{name}_{c}"] * frame[c] for c in causes) + rng.normal(0, truth[f"{name}_sd"], size)
        utility[:, :2] += np.outer(attitude, [truth[f"own_{name}"], truth[f"share_{name}"]])
        for i, loading in enumerate(LOADINGS):
            response = loading * attitude + (rng.logistic(size=size) if scale == "ordered" else rng.normal(size=size))
            answer = response if scale == "gaussian" else 1 + np.searchsorted(THRESHOLDS, response)
            frame[f"{name}{i}"] = np.where(rng.random(size) < 0.1, rng.choice([9, np.nan], size), answer)
    for j, mode in enumerate(["own", "share"]):
        frame[f"{mode}_price"] = rng.uniform(0, 2, size)
        utility[:, j] += truth[f"asc_{mode}"] + truth["b_price"] * frame[f"{mode}_price"]
    utility[:, 0] += truth["b_child"] * frame.child
    return frame.assign(choice=np.array(["own", "share", "neither"])[utility.argmax(axis=1)])
