package io.kerf.node.records;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The stored form of a record. */
final class RecordJson {
    private static final int VERSION = StoredCheckpoint.VERSION;

    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    private final Path bootId;

    /** By UID. A file is read many times for each time that it changes. */
    private final Map<String, Parsed> parsed = new ConcurrentHashMap<>();

    private record Parsed(ByteBuffer content, String boot, ClaimRecord record) {
        ClaimRecord in(String now) {
            return boot.isEmpty() || now.isEmpty() || boot.equals(now) ? record : record.afterReboot();
        }
    }

    RecordJson(Path bootId) {
        this.bootId = bootId;
    }

    byte[] write(ClaimRecord record) throws IOException {
        return JSON.writeValueAsBytes(StoredCheckpoint.of(record, boot()));
    }

    /** The record as it holds in that boot of the machine. Empty if there is no such file. */
    Optional<ClaimRecord> read(Path file, String uid, String boot) throws IOException {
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

    void forgetAllBut(Set<String> uids) {
        parsed.keySet().retainAll(uids);
    }

    private static Parsed parse(Path file, String uid, byte[] content) throws UnreadableRecordException {
        try {
            ObjectNode json = ofThisVersion(file, JSON.readTree(content));
            ClaimRecord record = JSON.treeToValue(json, StoredCheckpoint.class).toModel();
            if (!record.claim().uid().equals(uid)) {
                throw new UnreadableRecordException(file, "it describes claim " + record.claim(), false);
            }
            return new Parsed(ByteBuffer.wrap(content), json.path("boot").asString(""), record);
        } catch (JacksonException e) {
            throw new UnreadableRecordException(file, e.getOriginalMessage(), false);
        } catch (RuntimeException e) {
            throw new UnreadableRecordException(file, "a field is missing or malformed: " + e.getMessage(), false);
        }
    }

    private static ObjectNode ofThisVersion(Path file, JsonNode json) throws UnreadableRecordException {
        JsonNode version = json.path("version");
        if (!version.isInt() || version.intValue() != VERSION) {
            throw new UnreadableRecordException(
                    file,
                    "its version is %s, and this release reads version %d"
                            .formatted(version.isMissingNode() ? "missing" : version, VERSION),
                    version.isInt() && version.intValue() > VERSION);
        }
        return (ObjectNode) json;
    }

    /** Empty where the kernel does not tell. */
    String boot() throws IOException {
        try {
            return Files.readString(bootId).strip();
        } catch (NoSuchFileException e) {
            return "";
        }
    }

    /** A bad block condemns one record. Failing to open one, as for lack of descriptors, says nothing about it. */
    private static byte[] bytes(Path file) throws IOException {
        try {
            return Files.readAllBytes(file);
        } catch (FileSystemException notOpened) {
            throw notOpened;
        } catch (IOException e) {
            throw new UnreadableRecordException(file, e.toString(), false);
        }
    }
}
