package io.kerf.node.checkpoint;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The stored form of a checkpoint. */
final class CheckpointJson {
    private static final int VERSION = StoredCheckpoint.VERSION;

    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    private final String boot;

    /** By UID. A file is read many times for each time that it changes. */
    private final Map<String, Parsed> parsed = new ConcurrentHashMap<>();

    private record Parsed(ByteBuffer content, String boot, Checkpoint checkpoint) {
        Checkpoint in(String now) {
            return boot.isEmpty() || now.isEmpty() || boot.equals(now) ? checkpoint : checkpoint.afterReboot();
        }
    }

    CheckpointJson(String boot) {
        this.boot = boot;
    }

    byte[] write(Checkpoint checkpoint) {
        return JSON.writeValueAsBytes(StoredCheckpoint.of(checkpoint, boot));
    }

    /** The checkpoint as it holds in this boot of the machine. Empty if there is no such file. */
    Optional<Checkpoint> read(Path file, String uid) throws IOException {
        byte[] content;
        try {
            content = bytes(file);
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
        Parsed known = parsed.get(uid);
        if (known == null || !known.content().equals(ByteBuffer.wrap(content))) {
            known = parse(file, uid, content);
            parsed.put(uid, known);
        }
        return Optional.of(known.in(boot));
    }

    void forget(String uid) {
        parsed.remove(uid);
    }

    private static Parsed parse(Path file, String uid, byte[] content) throws UnreadableCheckpointException {
        try {
            ObjectNode json = ofThisVersion(file, JSON.readTree(content));
            Checkpoint checkpoint =
                    JSON.treeToValue(json, StoredCheckpoint.class).toModel();
            if (!checkpoint.owner().uid().equals(uid)) {
                throw new UnreadableCheckpointException(file, "it describes " + checkpoint.owner(), false);
            }
            return new Parsed(ByteBuffer.wrap(content), json.path("boot").asString(""), checkpoint);
        } catch (JacksonException e) {
            throw new UnreadableCheckpointException(file, e.getOriginalMessage(), false);
        } catch (RuntimeException e) {
            throw new UnreadableCheckpointException(file, "a field is missing or malformed: " + e.getMessage(), false);
        }
    }

    private static ObjectNode ofThisVersion(Path file, JsonNode json) throws UnreadableCheckpointException {
        JsonNode version = json.path("version");
        if (!version.isInt() || version.intValue() != VERSION) {
            throw new UnreadableCheckpointException(
                    file,
                    "its version is %s, and this release reads version %d"
                            .formatted(version.isMissingNode() ? "missing" : version, VERSION),
                    version.isInt() && version.intValue() > VERSION);
        }
        return (ObjectNode) json;
    }

    /** A bad block condemns one checkpoint. Failing to open one, as for lack of descriptors, says nothing about it. */
    private static byte[] bytes(Path file) throws IOException {
        try {
            return Files.readAllBytes(file);
        } catch (FileSystemException notOpened) {
            throw notOpened;
        } catch (IOException e) {
            throw new UnreadableCheckpointException(file, e.toString(), false);
        }
    }
}
