"""Result tables in; figures, pages and summaries out."""

from isingbench.reports.files import write_results
from isingbench.reports.ledger import ReportError
from isingbench.reports.merging import read_results
from isingbench.reports.pages.study import draw_report
from isingbench.reports.schema import Results

__all__ = ["ReportError", "Results", "draw_report", "read_results", "write_results"]
