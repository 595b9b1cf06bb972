// Package pytest holds pytest-squall, the Python plugin that runs jubilant tests on Squall. Its Go files only test it.
package pytest
