"""The pages, in the order of the work."""

from lionworkbench.gui.page import Page
from lionworkbench.gui.pages.models import ModelsPage

PAGES: tuple[type[Page], ...] = (ModelsPage,)
