package sim

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Backend is an API server. Objects that it returns are shared and must not be changed; objects given
// to it become its own. Its errors are those of k8s.io/apimachinery/pkg/api/errors.
type Backend interface {
	// Do serves one request. Watches have seen its changes by the time it returns.
	Do(Request) (Response, error)
	// Watch calls deliver with each change that matches, after the request's resource version. With
	// no version it first delivers the present objects as added. With no kind it watches every kind.
	Watch(r Request, deliver func(Change)) (stop func(), err error)
}

// RealBackend is a [Backend] that stands for a server outside the world.
type RealBackend interface {
	Backend
	// RunsControllers reports whether the server comes with Kubernetes' own controllers and scheduler.
	RunsControllers() bool
	// Release gives the server back, for another world to use.
	Release()
}

// NotImplemented returns the error for a part of the Kubernetes API that is not simulated.
func NotImplemented(what string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusNotImplemented,
		Message: "the simulated cluster does not implement " + what,
	}}
}

// VersionTooLarge returns the error of a server that is asked for a state newer than its own.
func VersionTooLarge(asked, current uint64) error {
	err := apierrors.NewTimeoutError(fmt.Sprintf("Too large resource version: %d, current: %d", asked, current), 1)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge, Message: "Too large resource version"}}
	return err
}
