"""Result tables in; figures, pages and summaries out."""

from isingbench.reports.files import ReportError, ResultSet, write_results
from isingbench.reports.merging import read_results
from isingbench.reports.pages.study import draw_report

__all__ = ["ReportError", "ResultSet", "draw_report", "read_results", "write_results"]
