"""The library's front door: the service's jobs, with no server.

`Debugger(...)` gives the subclass that suits the model, so importing the subclasses enables them.
"""

from modelblame.debugger.base import Debugger
from modelblame.debugger.language import LanguageDebugger
from modelblame.debugger.outputs import OutputsDebugger

__all__ = ["Debugger", "LanguageDebugger", "OutputsDebugger"]
