"""Where things are in the sandbox. layout.go has the same paths."""

# The charm's source. In a hook this is a link to the unit's charm folder, so that warm modules keep their file names.
CHARM = "/squall/charm"
LIB = "/squall/lib"
RUNNER = LIB + "/_squall"
PACKAGES = LIB + "/packages"
VENV = LIB + "/venv"
PYTHON = VENV + "/bin/python3"
TOOLS = "/squall/bin"
CALLS = "/squall/calls.socket"
STDOUT = "/squall/stdout"
STDERR = "/squall/stderr"
SHARED_MEMORY = "/squall/shm"
# Where a hook builds its root before it moves there.
NEW_ROOT = "/squall/root"
