package charm

import "slices"

// WithResources returns the charm as it is once the user has supplied some resources, which are then not missing.
func (c *Charm) WithResources(supplied map[string]string) *Charm {
	isSupplied := func(name string) bool { return supplied[name] != "" }
	if !slices.ContainsFunc(c.Hints.MissingResources, isSupplied) {
		return c
	}
	mended := c.clone()
	mended.Hints.MissingResources = slices.DeleteFunc(slices.Clone(c.Hints.MissingResources), isSupplied)
	return mended
}
