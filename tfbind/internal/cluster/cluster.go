// Package cluster checks the description of a cluster, finds out whether its tasks
// answer, and writes it as TensorFlow's gRPC runtime takes it. It starts no server.
// It may import tfbind and its internal packages.
package cluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
	"github.com/tfrepl/tfrepl/tfbind/internal/spell"
)

// Jobs holds each job's tasks, as "host:port".
type Jobs map[string][]string

// clientJob keeps the local devices' names, and so the tensors on them, as they were.
const clientJob = "localhost"

// tfConfig is the JSON in the environment variable TF_CONFIG.
type tfConfig struct {
	Cluster map[string][]string
	Task    struct {
		Type  string
		Index int
	}
}

func readTFConfig() (config tfConfig, err error) {
	if text := os.Getenv("TF_CONFIG"); text != "" {
		if err := json.Unmarshal([]byte(text), &config); err != nil {
			return config, fmt.Errorf(`TF_CONFIG: %w; want JSON like {"cluster": {"worker": ["host:2222"]}, "task": {"type": "worker", "index": 0}}`, err)
		}
	}
	return config, nil
}

// New returns a checked copy of jobs or, if there are none, of TF_CONFIG's.
func New(jobs map[string][]string) (Jobs, error) {
	if len(jobs) == 0 {
		config, err := readTFConfig()
		if err != nil {
			return nil, err
		}
		jobs = config.Cluster
	}
	own := Jobs{}
	jobName := regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	var seen []string
	for job, addresses := range jobs {
		if !jobName.MatchString(job) || job == clientJob {
			return nil, fmt.Errorf("%q cannot name a job: use small letters, digits and _, and not %q", job, clientJob)
		}
		for _, address := range addresses {
			if err := checkAddress(address); err != nil {
				return nil, err
			}
			if slices.Contains(seen, address) {
				return nil, fmt.Errorf("two tasks have the address %s", address)
			}
			seen, own[job] = append(seen, address), append(own[job], address)
		}
	}
	if len(seen) == 0 {
		return nil, errors.New("the cluster has no tasks; list them, or set TF_CONFIG")
	}
	return own, nil
}

func checkAddress(address string) error {
	host, port, _ := net.SplitHostPort(address)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" || strings.ContainsAny(host, " /") {
		return fmt.Errorf("got the address %q, want host:port", address)
	}
	return nil
}

// Choose returns one task. A job of "" or a task of -1 stands for the one that
// TF_CONFIG names, or else for the only one.
func (jobs Jobs) Choose(job string, task int) (Task, error) {
	names := slices.Sorted(maps.Keys(jobs))
	if job == "" || task == -1 {
		config, err := readTFConfig()
		if err != nil {
			return Task{}, err
		}
		job = cmp.Or(job, config.Task.Type)
		if job == "" && len(names) == 1 {
			job = names[0]
		}
		if task == -1 && job == config.Task.Type {
			task = config.Task.Index
		} else if task == -1 && len(jobs[job]) == 1 {
			task = 0
		}
	}
	addresses, ok := jobs[job]
	switch {
	case job == "":
		return Task{}, fmt.Errorf("say which job to serve%s", spell.Choices(job, "jobs", names))
	case !ok:
		return Task{}, fmt.Errorf("the cluster has no job %q%s", job, spell.Choices(job, "jobs", names))
	case task == -1:
		return Task{}, fmt.Errorf("say which task of the job %s to serve, from 0 to %d", job, len(addresses)-1)
	case task < 0 || task >= len(addresses):
		return Task{}, fmt.Errorf("got task %d, want from 0 to %d for the job %s", task, len(addresses)-1, job)
	}
	return Task{job, task, addresses[task]}, nil
}

// ServerDef returns the ServerDef of the task t, with a ConfigProto.
func (jobs Jobs) ServerDef(t Task, config pb.Message) pb.Message {
	var all pb.Message
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		def := pb.New().PutString(field.JobDefName, name)
		for i, address := range jobs[name] {
			def = def.Put(field.JobDefTasks, pb.New().PutInt(pb.KeyField, i).PutString(pb.ValueField, address))
		}
		all = all.Put(field.ClusterDefJob, def)
	}
	return pb.New().Put(field.ServerDefCluster, all).PutString(field.ServerDefJobName, t.job).PutInt(field.ServerDefTaskIndex, t.index).
		Put(field.ServerDefDefaultSessionConfig, config).PutString(field.ServerDefProtocol, "grpc")
}

// ClientDef is [Jobs.ServerDef] for the process that drives the tasks.
func (jobs Jobs) ClientDef(address string, config pb.Message) pb.Message {
	all := maps.Clone(jobs)
	all[clientJob] = []string{address}
	return all.ServerDef(Task{job: clientJob}, config)
}

// ClientAddress checks the address that was given or, without one, finds a free port on host.
func ClientAddress(given, host string) (string, error) {
	if given != "" {
		return given, checkAddress(given)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// LimitSilence has gRPC fail the calls of a task that froze or lost its network,
// which would otherwise never return. The user's own options come last, and win.
func LimitSilence(timeout time.Duration) error {
	const variable = "TF_GRPC_DEFAULT_OPTIONS"
	ms := timeout.Milliseconds()
	options := fmt.Sprintf("grpc.keepalive_time_ms=%d,grpc.keepalive_timeout_ms=%d,grpc.http2.ping_timeout_ms=%[2]d,grpc.min_reconnect_backoff_ms=%[2]d", ms/2, ms)
	return cmp.Or(
		os.Setenv(variable, strings.TrimSuffix(options+","+os.Getenv(variable), ",")),
		// A streamed call waits for ever for a task that is gone.
		os.Setenv("TF_ENABLE_EAGER_CLIENT_STREAMING_ENQUEUE", "false"))
}
