"""Scores and places, on runs whose outcome is known by construction."""

import numpy as np
import pytest
from made_scores import made

from kmbench.suites.standings import standings


def table(*arguments, **options):
    return standings(made(*arguments, **options))["overall"].table


def test_near_copies_count_once():
    methods = {
        "kmeans": lambda at, seed: {"ari": 0.5},
        "copycat": lambda at, seed: {"ari": 0.7 if at < 4 else 0.4},
    }
    found = table("classes", methods, families="aaaabcd")
    assert found.loc["copycat", "score"] == pytest.approx((0.7 + 3 * 0.4) / 4)
    assert list(found.index) == ["kmeans", "copycat"]


def test_failing_on_hard_problems_gains_nothing():
    methods = {
        "kmeans": lambda at, seed: {"ari": 0.1 if at % 2 else 0.9},
        "crashes": lambda at, seed: {"status": "error"} if at % 2 else {"ari": 0.9},
        "declines": lambda at, seed: {"status": "skipped"} if at % 2 else {"ari": 0.9},
        "absent": lambda at, seed: {"status": "skipped"},
    }
    found = table("classes", methods)
    assert found["score"].to_dict() == pytest.approx(
        {"kmeans": 0.5, "crashes": 0.45, "declines": 0.45}
    )
    assert found["place"].tolist() == [1, 2, 2]


def test_the_sse_is_a_capped_ratio_whatever_its_unit():
    methods = {
        "kmeans": lambda at, seed: {"sse": 10.0**at * (1.21 if seed % 2 else 1)},
        "awful": lambda at, seed: {"sse": 10.0**at * 50},
        "late": lambda at, seed: {"status": "timeout"},
    }
    found = table("optimum", methods)
    assert np.exp(found["score"]).to_dict() == pytest.approx({"kmeans": 1.1, "awful": 2, "late": 2})
    assert found["reached"].to_dict() == {"kmeans": 0.5, "awful": 0, "late": 0}


def test_a_quick_wrong_answer_does_not_win_the_speed_track():
    methods = {
        "kmeans": lambda at, seed: {"sse": 100 + seed, "time_s": 2.0**at},
        "idle": lambda at, seed: {"sse": 104 + seed, "time_s": 1e-9},
        "ties": lambda at, seed: {"sse": 101 + seed, "time_s": 2.0**at * 3},
        "stopped": lambda at, seed: {"status": "timeout", "time_s": 2.0**at * 40},
        "lucky": lambda at, seed: {"sse": 200 if seed else 100, "time_s": 2.0**at / 2},
    }
    found = np.exp(table("speed", methods)["score"])
    assert found.to_dict() == pytest.approx(
        {"kmeans": 1, "lucky": 2, "ties": 3, "stopped": 100, "idle": 100}
    )


def test_an_interval_stays_within_the_possible_scores():
    methods = {
        "kmeans": lambda at, seed: {"sse": 10.0**at},
        "erratic": lambda at, seed: {"sse": 10.0},
    }
    row = table("optimum", methods, families="ab").loc["erratic"]
    assert np.exp([row["low"], row["score"], row["high"]]) == pytest.approx([1, 2**0.5, 2])


def test_places_are_open_only_between_methods_that_cannot_be_told_apart():
    def around(level, wobble):
        return lambda at, seed: {"ari": level + at / 50 + wobble * (-1) ** at}

    methods = {"kmeans": around(0.4, 0), "twin": around(0.39, 0.05)}
    found = table("classes", methods | {"best": around(0.6, 0), "worst": around(0.1, 0)})
    assert found[["first", "last"]].to_numpy().tolist() == [[1, 1], [2, 3], [2, 3], [4, 4]]
    assert found["verdict"].tolist() == ["leads", "worse", "worse", "worse"]
    assert found.loc["twin", "gain_low"] < 0 < found.loc["twin", "gain_high"]


def test_equal_methods_are_seldom_denied_the_first_place():
    rng, denied = np.random.default_rng(0), []
    for _ in range(12):
        values = rng.normal(0.5, 0.1, (6, 12))
        methods = {
            name: lambda at, seed, own=own: {"ari": own[at]}
            for name, own in zip(["kmeans", *"vwxyz"], values, strict=True)
        }
        denied += list(table("classes", methods, seeds=1)["first"] > 1)
    assert np.mean(denied) <= 0.05


def test_times_from_another_machine_are_put_on_the_stored_scale():
    stored = made("classes", {"kmeans": lambda at, seed: {"ari": 0.5, "time_s": 1}})
    slower = {
        "kmeans": lambda at, seed: {"ari": 0.5, "time_s": 7},
        "mine": lambda at, seed: {"ari": 0.6, "time_s": 21},
    }
    found = standings(stored.joined(made("classes", slower), "mine"))["overall"].table
    assert found["slowness"].to_dict() == pytest.approx({"mine": 3, "kmeans": 1})
