package native

import (
	"fmt"
	"slices"
	"strings"
)

// An enum lists a type's members in declaration order. A member's Go value is
// its native code, so that zero values mean NONE and UNRECOGNIZED.
type enum[T ~uint8] struct {
	typeName string
	cPrefix  string
	members  []T
	names    []string
}

func (e *enum[T]) ordinal(member T) int { return slices.Index(e.members, member) }

func (e *enum[T]) name(member T) string {
	if i := e.ordinal(member); i >= 0 {
		return e.names[i]
	}
	return fmt.Sprintf("%s(%d)", e.typeName, uint8(member))
}

func (e *enum[T]) valueOf(name string) (T, error) {
	if i := slices.Index(e.names, name); i >= 0 {
		return e.members[i], nil
	}
	return 0, e.unknown(name)
}

func (e *enum[T]) fromCode(code int) (T, error) {
	for _, member := range e.members {
		if int(member) == code {
			return member, nil
		}
	}
	return 0, fmt.Errorf("no %s has the code %d", e.typeName, code)
}

func (e *enum[T]) marshal(member T) ([]byte, error) {
	if _, err := e.fromCode(int(member)); err != nil {
		return nil, err
	}
	return []byte(e.name(member)), nil
}

func (e *enum[T]) unmarshal(into *T, text []byte) error {
	i := slices.Index(e.names, strings.TrimPrefix(strings.ToUpper(string(text)), e.cPrefix))
	if i < 0 {
		return e.unknown(string(text))
	}
	*into = e.members[i]
	return nil
}

func (e *enum[T]) unknown(name string) error {
	return fmt.Errorf("%.60q is no %s; the members are %s", name, e.typeName, strings.Join(e.names, ", "))
}
