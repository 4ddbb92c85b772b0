"""What the user chose, in options and in settings files."""

from leaklint.settings.options import FAIL_ON, AnalysisSettings, FailOn, Options, Settings
from leaklint.settings.resolver import SettingsResolver

__all__ = ["FAIL_ON", "AnalysisSettings", "FailOn", "Options", "Settings", "SettingsResolver"]
