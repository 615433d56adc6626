"""Verdicts over HTTP."""

from ridgeguard.service.server import run_service

__all__ = ["run_service"]
