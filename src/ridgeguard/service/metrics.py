"""What Prometheus sees of the service."""

from collections.abc import Iterable
from typing import Any

import prometheus_client as prometheus
from prometheus_client import Counter, Gauge, Histogram, Info

from ridgeguard.detector import Result
from ridgeguard.service.admission import Admission
from ridgeguard.service.pool import WorkerPool

CONTENT_TYPE = prometheus.CONTENT_TYPE_LATEST
_SECONDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 5)
_SCORES = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 1)
_DISTANCES = (0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 5)


class Metrics:
    def __init__(self, pool: WorkerPool, admission: Admission) -> None:
        self._pool, self._registry = pool, prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self._registry)
        named: dict[str, Any] = {"namespace": "ridgeguard", "registry": self._registry}
        self.responses = Counter("responses", "Answers and refusals", ["status"], **named)
        self.seconds = Histogram("check_seconds", "Time to a verdict", buckets=_SECONDS, **named)
        self._verdicts = Counter("verdicts", "Prints judged", ["verdict", "sensor"], **named)
        self._codes = Counter("codes", "Prints with no decision", ["code", "sensor"], **named)
        self._scores = Histogram("score", "Live from 0.5", ["sensor"], buckets=_SCORES, **named)
        self._distances = Histogram(
            "distance", "From the sensor's profile", ["sensor"], buckets=_DISTANCES, **named
        )
        self._model = Info("model", "The model in use", **named)
        for name, meaning, value in (
            ("requests", "Waiting or being judged", lambda: admission.requests),
            ("uploads", "Bodies still arriving", lambda: len(admission.uploads)),
            ("workers", "Workers alive", lambda: pool.alive),
            ("workers_lost", "Since the start", lambda: pool.lost),
            ("failed_reloads", "Since the start", lambda: pool.failed_reloads),
        ):
            Gauge(name, meaning, **named).set_function(value)

    def count(self, results: Iterable[Result]) -> None:
        for result in results:
            sensor = result.sensor or ""
            self._verdicts.labels(result.verdict, sensor).inc()
            if result.code:
                self._codes.labels(result.code, sensor).inc()
            if result.score is not None:
                self._scores.labels(sensor).observe(result.score)
            if result.distance is not None:
                self._distances.labels(sensor).observe(result.distance)

    def text(self) -> bytes:
        self._model.info({"id": self._pool.model.id})
        return prometheus.generate_latest(self._registry)
