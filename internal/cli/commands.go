package cli

import "github.com/spf13/cobra"

func commands() []func(*app) *cobra.Command {
	return []func(*app) *cobra.Command{
		// Help sorts them by name within their groups.
		newOpenCommand,
		newMCPCommand,
		newExportCommand,
		newReportCommand,
		newDiffCommand,
		newDemoCommand, newDoctorCommand, newMaestroShimCommand,
		newExecCommand, newImportCommand, newAttemptsCommand, newShowCommand, newGetCommand,
		newLinkCommand, newUnlinkCommand, newGCCommand, newServeCommand, newTokenCommand, newPushCommand,
		newImportCommand, newAttemptsCommand, newShowCommand, newGetCommand,
		newUpCommand, newStatusCommand, newReleaseCommand, newListCommand, newLaneDaemonCommand,
		newScreenshotCommand, newVideoCommand, newTraceCommand, newLogsCommand, newFindingCommand,
	}
}
