"""Settings from `rmfence.toml`, or from `[tool.rmfence]` in `pyproject.toml`."""

from rmfence.settings.finding import SettingsFinder
from rmfence.settings.record import Settings
from rmfence.settings.values import SettingsError, parse_codes

__all__ = ["Settings", "SettingsError", "SettingsFinder", "parse_codes"]
