"""One offline HTML page of results."""

from ridgeguard.report.evaluation import write_evaluation, write_scores_report

__all__ = ["write_evaluation", "write_scores_report"]
