"""The rows on two principal components, with their variance and loadings."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView

from lionworkbench.core.accepts import plain_features
from lionworkbench.core.context import Context
from lionworkbench.core.wording import short_names
from lionworkbench.explore.cloud import Cloud
from lionworkbench.explore.feature_space import (
    FeatureSpace,
    feature_space,
)
from lionworkbench.gui.pages.explore.tab import ColumnChoice, ExploreTab, target_name
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, allow, field, row
from lionworkbench.gui.widgets.framed import FramedPlot, FramedTable
from lionworkbench.gui.widgets.grid_painting import PADDING
from lionworkbench.gui.widgets.grids import Look, TableGrid
from lionworkbench.gui.widgets.linked_plot import LinkedPlot
from lionworkbench.gui.widgets.splitter import split
from lionworkbench.render.charts import draw_chart
from lionworkbench.render.exploration import draw_cloud
from lionworkbench.render.markup import one_line


class ComponentsTab(ExploreTab):
    title = "PCA"

    def __init__(self, shell: Shell) -> None:
        self.frame = LinkedPlot(shell, "Principal components", with_tools=True)
        self.variance, self.loadings = FramedPlot(shell, "Explained variance"), FramedTable(shell, "Loadings")
        side = split(self.variance, self.loadings, 0.45, stacked=True)
        super().__init__(shell, split(self.frame, side, 0.65), self.frame)
        self._known: tuple[object, FeatureSpace | None] = None, None
        """The last components, so that a new colour need not start over."""
        self.numbers_only = self.check_box(
            "Leave out categories", "Otherwise each level is a column of 0 and 1"
        )
        self.cloud: Cloud | None = None
        first_two = [("PC1", 0), ("PC2", 1)]
        self.across, self.up = Picker("Across", first_two), Picker("Up", first_two)
        self.up.set_value(1)
        for picker in (self.across, self.up):
            picker.picked.connect(self.settings_changed)
        self.colour = ColumnChoice("Colour by", self.settings_changed, "Nothing")
        self.loadings.caption.setText("Each feature's weight in a component.")
        components = row(field("Across", self.across), field("Up", self.up))
        self.set_settings(components, field("Colour by", self.colour), self.numbers_only)

    def refresh(self) -> None:
        project = self.shell.project
        data, colour = project.data, self.colour.offer(project.data.columns, target_name(project.data))
        names, wanted = self._chosen_features(), (self.across.value, self.up.value)
        if not data.features:
            self.send_to_data("There are no features. Give a column the role 'feature' on the Data page.")
            return
        key = project.data_key, names, project.seed
        known = self._known[1] if self._known[0] == key else None

        def work(ctx: Context) -> tuple[FeatureSpace, tuple[int, int], Cloud]:
            space = known or feature_space(data, names, ctx.child(share=0.9))
            found = len(space.coordinates)
            across, up = wanted if max(wanted) < found else (0, min(1, found - 1))
            return space, (across, up), space.cloud(across, up, data, colour, ctx)

        def show(result: tuple[FeatureSpace, tuple[int, int], Cloud]) -> None:
            space, components, self.cloud = result
            self._known = key, space
            self.frame.link(project.data_key, self.cloud.points, draw_cloud(self.frame.plot, self.cloud))
            self._show_components(space, components)

        self.compute((key, wanted, colour), "Finding the components", work, show, seed=project.seed)

    def _chosen_features(self) -> tuple[str, ...]:
        """Empty for all of them."""
        features = plain_features(self.shell.project.data)
        numbers = tuple(column.name for column in features if not column.has_levels)
        mixed = 0 < len(numbers) < len(features)
        self.numbers_only.setHidden(not mixed)
        return numbers if mixed and self.numbers_only.isChecked() else ()

    def _show_components(self, space: FeatureSpace, components: tuple[int, int]) -> None:
        for picker, component in zip((self.across, self.up), components, strict=True):
            if several := len(space.coordinates) > 1:
                picker.set_choices([(f"PC{j + 1}", j) for j in range(len(space.coordinates))])
                picker.set_value(component)
            allow(picker, None if several else "The features vary in one direction only.")
        self.frame.caption.setText(space.caption)
        distinct = tuple(dict.fromkeys(components))
        draw_chart(self.variance.plot, space.variance())
        self.variance.plot.set_extent(y=(0, 105))
        self.variance.caption.setText(f"The plot shows {space.share(distinct):.1%} of the variance.")
        loadings, table = space.loadings(distinct), self.loadings.table
        short = short_names(str(cells[0]) for cells in loadings.rows)

        def decorate(row: int, column: int, look: Look) -> None:
            if isinstance(weight := loadings.rows[row][column], float):
                look.text, look.bar = f"{weight:z.3f}", weight
            else:
                # The columns that are made from one category differ only at their ends.
                look.tip, room = str(weight), table.columnWidth(0) - 2 * PADDING
                look.text = self.fontMetrics().elidedText(
                    one_line(short[look.tip]), Qt.TextElideMode.ElideMiddle, room
                )

        table.set_grid(TableGrid(loadings, decorate))
        table.columns_header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
