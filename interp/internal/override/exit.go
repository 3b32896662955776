package override

import (
	"fmt"
	"log"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

func exit(status int) {
	machine.Fail(&machine.Failure{Kind: machine.Exited, Value: status, Message: fmt.Sprintf("os.Exit(%d) was called", status)})
}

func fatal(l *log.Logger, message string) {
	l.Print(message)
	machine.Fail(&machine.Failure{Kind: machine.Exited, Value: 1, Message: "log.Fatal was called: " + message})
}
