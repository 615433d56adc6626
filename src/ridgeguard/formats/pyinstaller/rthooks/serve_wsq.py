from ridgeguard.formats import freeze_support

freeze_support()
