"""Sends smith a PNG of each matplotlib figure that a step shows or leaves open. Nothing here imports matplotlib."""

from __future__ import annotations

import sys

from runner import channel, errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_IN_A_STEP = 8  # As kMaxStepImages in image.h.
_MOST_PIXELS_A_SIDE = 1568  # Providers shrink or refuse larger pictures.
_MOST_FOR_A_PROGRAM = 1000  # As kMaxLibraryImages in library/sandbox.cpp.
_MOST_PIXELS_FOR_A_PROGRAM = 4096


class Plots:
    def __init__(self, for_program: bool) -> None:
        """They go to a model, or else to a program that embeds the sandbox."""
        self._for_program = for_program
        self._most = _MOST_FOR_A_PROGRAM if for_program else _MOST_IN_A_STEP
        self._most_pixels = _MOST_PIXELS_FOR_A_PROGRAM if for_program else _MOST_PIXELS_A_SIDE
        self._count = 0
        self._patched = False
        # For each open figure: the picture that was last sent.
        self._sent: dict[Any, bytes] = {}
        self._redrawn: set[Any] = set()
        self._shown: set[Any] = set()  # In this step.
        self._value: Any = None

    def catch_show(self) -> None:
        """Call it at each import: it acts once matplotlib has loaded far enough."""
        # Every backend that has no window shows a figure by this method, whichever of them the code chooses.
        manager = getattr(sys.modules.get("matplotlib.backend_bases"), "FigureManagerBase", None)
        if manager and not self._patched:
            self._patched = True
            manager.show = lambda shown: self._show(shown.canvas.figure)

    def note_value(self, value: object) -> None:
        """A figure that is the step's value is sent, as in a notebook, even if pyplot does not hold it."""
        if isinstance(value, getattr(sys.modules.get("matplotlib.figure"), "Figure", ())):
            self._value = value

    def end_step(self) -> None:
        """An open figure stays open, as in a script. It is sent again only if it has changed."""
        helpers = sys.modules.get("matplotlib._pylab_helpers")
        figures = [manager.canvas.figure for manager in helpers.Gcf.get_all_fig_managers()] if helpers else []
        value, self._value = self._value, None
        if value not in self._shown:
            self._sent.pop(value, None)
        for figure in figures if value is None or value in figures else [*figures, value]:
            if figure not in self._sent or figure.stale or figure in self._redrawn:
                try:
                    self._send(figure)
                except Exception as error:
                    name = f"Figure {figure.number}" if figure in figures else "The figure"
                    self._tell(f"{name} could not be drawn. {errors.summarize(error)}")
                figure.stale = False
        if self._count > self._most:
            self._tell(f"Only the first {self._most} of this step's {self._count} figures are shown.")
        self._sent = {figure: self._sent[figure] for figure in figures if figure in self._sent}
        self._redrawn.clear()
        self._shown.clear()
        self._count = 0

    def _tell(self, notice: str) -> None:
        print(f"[{notice}]", file=sys.stderr if self._for_program else sys.stdout)

    def _show(self, figure: Any) -> None:
        """As if a person had looked at its window, and closed it."""
        self._send(figure)
        self._shown.add(figure)
        sys.modules["matplotlib._pylab_helpers"].Gcf.destroy_fig(figure)

    def _send(self, figure: Any) -> None:
        from binascii import b2a_base64
        from io import BytesIO

        if figure not in self._sent:
            self._sent[figure] = b""
            # Drawing clears `stale`, so a change that the code itself has drawn would go unnoticed.
            figure.canvas.mpl_connect("draw_event", lambda _: self._redrawn.add(figure))
        if self._count >= self._most:
            self._count += 1
            return
        png = BytesIO()
        dpi = min(figure.dpi, self._most_pixels / max(figure.get_size_inches()))
        with sys.modules["matplotlib"].rc_context({"savefig.bbox": "standard", "savefig.transparent": False}):
            figure.savefig(png, format="png", dpi=dpi)
        if png.getvalue() != self._sent[figure]:
            self._sent[figure] = png.getvalue()
            self._count += 1
            with channel.lock:
                channel.send("png", b2a_base64(png.getvalue(), newline=False).decode())
