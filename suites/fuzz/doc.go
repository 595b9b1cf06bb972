// Package fuzz holds the fuzz targets: one over whole scenarios, and one for each reader. make fuzz runs them.
package fuzz
