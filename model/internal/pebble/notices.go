package pebble

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

type notice struct {
	ID string `json:"id"`
	// UserID is nil for a public notice. Every caller is root.
	UserID        *int              `json:"user-id"`
	Type          string            `json:"type"`
	Key           string            `json:"key"`
	FirstOccurred time.Time         `json:"first-occurred"`
	LastOccurred  time.Time         `json:"last-occurred"`
	LastRepeated  time.Time         `json:"last-repeated"`
	Occurrences   int               `json:"occurrences"`
	LastData      map[string]string `json:"last-data,omitempty"`
	RepeatAfter   string            `json:"repeat-after,omitempty"`
	ExpireAfter   string            `json:"expire-after"`

	change *change
	cursor int
}

// note records an occurrence of a notice, and reports whether it is new or repeated.
func (r *Records) note(kind, key string, data map[string]string, repeatAfter time.Duration) (*notice, bool) {
	now := r.now()
	at := slices.IndexFunc(r.notices, func(n *notice) bool { return n.Key == key && n.Type == kind })
	if at < 0 {
		r.lastNotice++
		id := strconv.Itoa(r.lastNotice)
		at = len(r.notices)
		r.notices = append(r.notices, &notice{ID: id, Type: kind, Key: key, FirstOccurred: now})
	}
	n := r.notices[at]
	n.Occurrences++
	n.LastOccurred, n.LastData, n.RepeatAfter, n.ExpireAfter = now, data, "", maxAge.String()
	if repeatAfter != 0 {
		n.RepeatAfter = repeatAfter.String()
	}
	if n.Occurrences > 1 && repeatAfter != 0 && now.Sub(n.LastRepeated) <= repeatAfter {
		return n, false
	}
	r.repeats++
	n.LastRepeated, n.cursor = now, r.repeats
	r.notices = append(slices.Delete(r.notices, at, at+1), n)
	return n, true
}

func (r *Records) noteChange(c *change) {
	data := map[string]string{"kind": c.Kind}
	if c.check != "" {
		data["check-name"] = c.check
	}
	n, _ := r.note("change-update", c.ID, data, 0)
	n.change = c
}

// customKey matches a domain and a path, whose names are in lower case and may have single hyphens inside.
var customKey = regexp.MustCompile(fmt.Sprintf(`^%s(\.%[1]s)+(/%[1]s)+$`, `[a-z\d](-?[a-z\d])*`))

const (
	maxKey        = 256
	maxNoticeData = 4096
)

func (s *Server) addNotice(r request) reply {
	var body struct {
		Action, Type, Key string
		RepeatAfter       string `json:"repeat-after"`
		Data              json.RawMessage
	}
	if err := decode(r.Body, &body); err != nil {
		return badBody(err)
	}
	repeatAfter, err := optionalDuration(body.RepeatAfter)
	switch {
	case body.Action != "add":
		return badAction(body.Action)
	case body.Type != "custom":
		return badRequest(`invalid type %q (can only add "custom" notices)`, body.Type)
	case !customKey.MatchString(body.Key):
		return badRequest(`invalid key %q (must be in "example.com/path" format)`, body.Key)
	case len(body.Key) > maxKey:
		return badRequest("key must be %d bytes or less", maxKey)
	case err != nil:
		return badRequest("invalid repeat-after: %v", err)
	case len(body.Data) > maxNoticeData:
		return badRequest("total size of data must be %d bytes or less", maxNoticeData)
	}
	var data map[string]string
	if err := json.Unmarshal(body.Data, &data); err != nil && body.Data != nil {
		return badRequest("cannot decode notice data: %v", err)
	}
	n, repeated := s.records.note("custom", body.Key, data, repeatAfter)
	n.UserID = new(s.disk.Creator.UID)
	s.news = s.news || repeated
	return success(map[string]string{"id": n.ID})
}

func (s *Server) getNotice(r request) reply {
	id := r.id()
	at := slices.IndexFunc(s.records.notices, func(n *notice) bool { return n.ID == id })
	if at < 0 {
		return failure(http.StatusNotFound, "cannot find notice with ID %q", id)
	}
	return success(s.records.notices[at])
}

func (s *Server) getNotices(r request) reply {
	user, err := s.noticeUser(r)
	if err != nil {
		return badRequest("%v", err)
	}
	var after time.Time
	if text := r.query.Get("after"); text != "" {
		after, err = time.Parse(time.RFC3339, text)
		if err != nil {
			return badRequest(`invalid "after" timestamp: %v`, err)
		}
	}
	timeout, err := optionalDuration(r.query.Get("timeout"))
	if err != nil {
		return badRequest("invalid timeout: %v", err)
	}
	types, keys := r.list("types"), r.list("keys")
	found := []*notice{}
	s.await(r.sleep, timeout, func() bool {
		for _, n := range s.records.notices {
			visible := user == nil || n.UserID == nil || *n.UserID == *user
			if visible && among(types, n.Type) && among(keys, n.Key) && n.LastRepeated.After(after) {
				found = append(found, n)
			}
		}
		return timeout == 0 || len(found) > 0
	})
	return success(found)
}

// among reports whether a filter is empty or has a value.
func among(filter []string, value string) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}

// noticeUser returns whose notices are asked for, or nil for everyone's.
func (s *Server) noticeUser(r request) (*int, error) {
	user := s.disk.Creator.UID
	if r.query.Has("user-id") {
		ids := r.list("user-id")
		if len(ids) != 1 {
			return nil, errors.New(`invalid "user-id" filter: must only include one "user-id"`)
		}
		id, err := strconv.ParseInt(ids[0], 10, 64)
		if err == nil && (id < 0 || id > math.MaxUint32) {
			err = fmt.Errorf("user ID is not a valid uint32: %d", id)
		}
		if err != nil {
			return nil, fmt.Errorf(`invalid "user-id" filter: %w`, err)
		}
		user = int(id)
	}
	switch {
	case !r.query.Has("users"):
		return &user, nil
	case r.query.Has("user-id"):
		return nil, errors.New(`cannot use both "users" and "user-id" parameters`)
	case r.query.Get("users") != "all":
		return nil, errors.New(`invalid "users" filter: must be "all"`)
	}
	return nil, nil
}
