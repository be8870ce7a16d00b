package io.kerf.contract.wire;

import static io.kerf.contract.wire.Fields.atMost;
import static io.kerf.contract.wire.Fields.matching;
import static io.kerf.contract.wire.Fields.name;
import static io.kerf.contract.wire.Fields.prose;
import static io.kerf.contract.wire.Fields.require;
import static io.kerf.contract.wire.Fields.uuid;

import io.kerf.api.adapter.WaitingClient;
import io.kerf.api.host.Finding;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Findings about the host, and the processes that wait on it. */
public final class HostMessages {
    private static final int MAX_FINDINGS = 32;
    private static final int MAX_SUBJECT = 64;
    private static final int MAX_CLIENTS = 4096;

    private HostMessages() {}

    public static V1.Finding write(Finding finding) {
        return V1.Finding.newBuilder()
                .setSubject(finding.subject())
                .setLevel(
                        switch (finding.level()) {
                            case OK -> V1.Level.LEVEL_OK;
                            case NOTE -> V1.Level.LEVEL_NOTE;
                            case UNKNOWN -> V1.Level.LEVEL_UNKNOWN;
                            case PROBLEM -> V1.Level.LEVEL_PROBLEM;
                        })
                .setReason(finding.reason())
                .setMessage(finding.message())
                .build();
    }

    public static List<Finding> read(V1.CheckHostResponse message) {
        return atMost("findings", message.getFindingsList(), MAX_FINDINGS).stream()
                .flatMap(finding -> Stream.ofNullable(read(finding)))
                .toList();
    }

    private static @Nullable Finding read(V1.Finding finding) {
        require(!finding.getSubject().isBlank(), "a finding's subject is empty");
        String subject = name("a finding's subject", finding.getSubject(), MAX_SUBJECT);
        String message = prose(finding.getMessage());
        return switch (finding.getLevel()) {
            case LEVEL_OK -> Finding.ok(subject, message);
            case LEVEL_NOTE -> Finding.note(subject, message);
            case LEVEL_UNKNOWN -> Finding.unknown(subject, reason(finding), message);
            case LEVEL_PROBLEM -> Finding.problem(subject, reason(finding), message);
            case LEVEL_UNSPECIFIED, UNRECOGNIZED -> null;
        };
    }

    private static String reason(V1.Finding finding) {
        return matching(
                "a finding's reason", finding.getReason(), HealthMessages.REASON, "one word in upper camel case");
    }

    public static V1.WaitingClient write(WaitingClient client) {
        return V1.WaitingClient.newBuilder()
                .setContainerId(client.containerId())
                .setUid((int) client.uid())
                .setServerUid((int) client.serverUid())
                .build();
    }

    public static List<WaitingClient> read(V1.ListWaitingClientsResponse message) {
        return atMost("clients", message.getClientsList(), MAX_CLIENTS).stream()
                .map(client -> new WaitingClient(
                        uuid("container_id", client.getContainerId()),
                        Integer.toUnsignedLong(client.getUid()),
                        Integer.toUnsignedLong(client.getServerUid())))
                .toList();
    }
}
