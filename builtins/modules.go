package builtins

import "github.com/triage/triage/native"

func isSystemModule(module string) bool { return native.KindOfLibrary(module) != native.LibraryForeign }

func addressBelow(text string, limit int) (bool, error) {
	var address native.Address
	if err := address.UnmarshalText([]byte(text)); err != nil {
		return false, err
	}
	return text != "" && limit > 0 && uint64(address) < uint64(limit), nil
}
