// Package explore holds `ctrlsim explore` to flawed controllers, for which no check is written, and to their mended twins.
package explore
