import logging

import numpy as np
import onnx
import pytest
from helpers import STORED

from ridgeguard.model import Model
from ridgeguard.runtime import Session
from ridgeguard.settings import Preprocessing
from ridgeguard.simulate import render
from ridgeguard.stages.probes import inspected
from ridgeguard.training import quantisation

GRAPH = Model.load(STORED / "format-2.model").networks[0].graph
PRINTS = [render("SimA", material, 1) for material in (None, "Latex", "Gelatine")]
IMAGES = np.vstack([inspected(each, 500).images(Preprocessing(), False) for each in PRINTS])


def test_integers_give_nearly_the_same_logits_and_say_nothing(caplog):
    handlers = list(logging.root.handlers)
    small = quantisation.quantised(GRAPH, IMAGES[::2])
    assert "QuantizeLinear" in {node.op_type for node in onnx.load_from_string(small).graph.node}
    before, after = (Session(each).run(images=IMAGES[1::2])["logits"] for each in (GRAPH, small))
    assert after.mean(axis=0) == pytest.approx(before.mean(axis=0), abs=0.05)
    assert not caplog.text and logging.root.handlers == handlers


def test_a_network_that_integers_would_change_stays_as_it_is(monkeypatch):
    monkeypatch.setattr(quantisation, "_MOST_LOGIT_ERROR", 1e-4)
    assert quantisation.quantised(GRAPH, IMAGES) == GRAPH
