package io.kerf.node.host;

import io.kerf.api.host.Finding;
import io.kerf.api.host.Root;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Passes on how the node's preparation ended, which has no access to the API server itself. */
final class PreparationCheck {
    static final String SUBJECT = "preparation";

    private static final Path STATUS = Path.of("/var/lib/kerf/prepare/status");

    private final Root host;
    private final Path bootId;

    /** Takes the host's path of procfs. */
    PreparationCheck(Root host, Path proc) {
        this.host = host;
        this.bootId = proc.resolve(BootId.PATH);
    }

    /** It runs at each boot for as long as it is turned on, so what it said in another boot is no longer so. */
    List<Finding> run() throws IOException {
        Map<String, String> status = host.read(STATUS)
                .orElse("")
                .lines()
                .map(line -> line.split("=", 2))
                .filter(pair -> pair.length == 2)
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1].strip(), (_, last) -> last));
        String boot = status.get("boot");
        Optional<Root.Entry> file = host.find(bootId);
        if (file.isEmpty() || !BootId.read(file.get().local()).equals(boot)) {
            return List.of();
        }
        String message = status.getOrDefault("message", "");
        return switch (status.getOrDefault("state", "")) {
            case "ready" -> List.of(Finding.ok(SUBJECT, message));
            case "reboot-required" ->
                List.of(Finding.problem(
                        SUBJECT, "RebootRequired", "the node's preparation waits for a reboot: " + message));
            case "failed" ->
                List.of(Finding.problem(
                        SUBJECT,
                        "PreparationFailed",
                        "the node's preparation failed: %s; if you turn it off instead, delete %s"
                                .formatted(message, STATUS)));
            default -> List.of();
        };
    }
}
