package node

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/internal/event"
)

// pull reports whether the node has a container's image. A pull that has failed would fail again, so the
// container then stays in its back-off until it is given another image.
func (c *container) pull(pod *corev1.Pod, spec *corev1.Container) bool {
	p, image := c.pod, spec.Image
	if !isUnreachable(image) {
		return true
	}
	switch {
	case spec.ImagePullPolicy == corev1.PullNever:
		message := fmt.Sprintf("Container image %q is not present with pull policy of Never", image)
		c.wait("ErrImageNeverPull", message)
		event.Warn(p.actor, pod, "ErrImageNeverPull", message)
	case c.isWaiting("ErrImagePull"):
		message := fmt.Sprintf("Back-off pulling image %q", image)
		c.wait("ImagePullBackOff", message+": ErrImagePull: "+pullError(image))
		event.Note(p.actor, pod, "BackOff", message)
	case !c.isWaiting("ImagePullBackOff"):
		c.wait("ErrImagePull", pullError(image))
		event.Warn(p.actor, pod, "Failed", fmt.Sprintf("Failed to pull image %q: %s", image, pullError(image)))
		c.startAt = p.now() + firstBackoff
		p.due(c.startAt)
	}
	return false
}

// isUnreachable reports whether an image's registry is under .invalid, where no name resolves (RFC 6761).
func isUnreachable(image string) bool {
	registry, _, hasRegistry := strings.Cut(image, "/")
	host, _, _ := strings.Cut(registry, ":")
	return hasRegistry && strings.HasSuffix(strings.ToLower(host), ".invalid")
}

// pullError is in containerd's words.
func pullError(image string) string {
	name, tag, digest := splitImage(image)
	if tag == "" && digest == "" {
		tag, image = "latest", image+":latest"
	}
	registry, path, _ := strings.Cut(name, "/")
	host, _, _ := strings.Cut(registry, ":")
	return fmt.Sprintf(`failed to pull and unpack image %q: failed to resolve reference %[1]q: failed to do request: `+
		`Head "https://%s/v2/%s/manifests/%s": dial tcp: lookup %s: no such host`, image, registry, path, cmp.Or(digest, tag), host)
}

func splitImage(image string) (name, tag, digest string) {
	name, digest, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		name, tag = name[:colon], name[colon+1:]
	}
	return name, tag, digest
}

// imageID makes up a digest for an image that is not named by one.
func (r *Runtime) imageID(image string) string {
	id, known := r.imageIDs[image]
	if !known {
		name, _, digest := splitImage(image)
		id = name + "@" + cmp.Or(digest, hashed("sha256:", image))
		r.imageIDs[image] = id
	}
	return id
}

func containerID(pod *corev1.Pod, c *corev1.ContainerStatus) string {
	return hashed("containerd://", string(pod.UID)+c.Name+"/"+strconv.Itoa(int(c.RestartCount)))
}

func hashed(prefix, text string) string {
	sum := sha256.Sum256([]byte(text))
	return string(hex.AppendEncode(append(make([]byte, 0, 80), prefix...), sum[:]))
}
