"""The Data page: the rows, the columns and the health of the table, and the changes made to it."""

from lionworkbench.gui.pages.data.page import DataPage as DataPage
