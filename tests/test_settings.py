import pytest

from ridgeguard.errors import SettingsError
from ridgeguard.settings import make_settings


def test_options_beat_the_file_which_beats_the_preset(tmp_path):
    file = tmp_path / "settings.toml"
    text = 'preset = "Paper"\r\nseed = 3\r\n[Training]\r\nepochs = 7\r\nbatch_size = 4\r\n'
    file.write_text(text, encoding="utf-8-sig")
    settings = make_settings(None, file, seed=None, training={"epochs": 2})
    assert (settings.seed, settings.training.epochs, settings.training.batch_size) == (3, 2, 4)
    assert settings.network.patch_size == 7


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[training]\nepoch = 3", "training.epoch: no such key"),
        ("[training]\nepochs = 0", "training.epochs"),
        ("[training]\nlearning_rate = nan", "finite"),
        ("[network]\nwidth = 10\nheads = 4", "multiple of heads"),
        ('preset = "best"', "no preset 'best'"),
        ("epochs: 3", "not TOML"),
    ],
)
def test_bad_settings_name_the_cause(tmp_path, text, cause):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(SettingsError, match=cause):
        make_settings(None, tmp_path / "s.toml")
