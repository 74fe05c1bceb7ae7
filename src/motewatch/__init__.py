"""Outlier detection for sensor networks.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from motewatch.detect.model_file import load_model as load_model
    from motewatch.detect.settings import ChannelFacts as ChannelFacts
    from motewatch.errors import InputError as InputError
    from motewatch.estimators.belief import DeepBeliefNetwork as DeepBeliefNetwork
    from motewatch.estimators.deep import DeepQuarterSphere as DeepQuarterSphere
    from motewatch.estimators.online import OnlineQuarterSphere as OnlineQuarterSphere
    from motewatch.estimators.quarter_sphere import QuarterSphere as QuarterSphere
    from motewatch.estimators.search import grid_search as grid_search
    from motewatch.estimators.svdd import SVDD as SVDD
    from motewatch.estimators.toeplitz import ToeplitzSVDD as ToeplitzSVDD
    from motewatch.export.exporting import export_c as export_c
    from motewatch.live.monitor import Monitor as Monitor
    from motewatch.scanning.outputs import Outputs as Outputs
    from motewatch.scanning.result import Result as Result
    from motewatch.scanning.scan import scan as scan

_HOMES = {
    "InputError": "errors",
    "ChannelFacts": "detect.settings",
    "Outputs": "scanning.outputs",
    "Result": "scanning.result",
    "export_c": "export.exporting",
    "load_model": "detect.model_file",
    "scan": "scanning.scan",
    "Monitor": "live.monitor",
    "QuarterSphere": "estimators.quarter_sphere",
    "SVDD": "estimators.svdd",
    "DeepBeliefNetwork": "estimators.belief",
    "DeepQuarterSphere": "estimators.deep",
    "OnlineQuarterSphere": "estimators.online",
    "ToeplitzSVDD": "estimators.toeplitz",
    "grid_search": "estimators.search",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'motewatch' has no attribute {name!r}")
    return getattr(import_module(f"motewatch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
