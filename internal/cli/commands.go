package cli

import "github.com/spf13/cobra"

func commands() []func(*app) *cobra.Command {
	return []func(*app) *cobra.Command{
		newAttemptsCommand,
		newBacktestCommand,
		newCauseCommand,
		newCheckedCommand,
		newDemoCommand,
		newDiffCommand,
		newDoctorCommand,
		newExecCommand,
		newExportCommand,
		newFindingCommand,
		newGCCommand,
		newGateCommand,
		newGetCommand,
		newImportCommand,
		newInitCommand,
		newLaneDaemonCommand,
		newLinkCommand,
		newListCommand,
		newLogsCommand,
		newMCPCommand,
		newMaestroShimCommand,
		newOpenCommand,
		newPushCommand,
		newReleaseCommand,
		newReportCommand,
		newRulesCommand,
		newScreenshotCommand,
		newServeCommand,
		newShowCommand,
		newStatusCommand,
		newTokenCommand,
		newTraceCommand,
		newUnlinkCommand,
		newUpCommand,
		newVideoCommand,
	}
}
