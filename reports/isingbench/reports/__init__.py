"""Result tables in; figures, pages and summaries out."""

from isingbench.reports.files import ReportError, ResultSet, write_results
from isingbench.reports.merging import read_results
from isingbench.reports.page import draw_report

__all__ = ["ReportError", "ResultSet", "draw_report", "read_results", "write_results"]
