package io.kerf.api.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The result of a search, kept until one of the folders or files that it consulted changes. Each use checks that, at one
 * system call for a path, so it also sees what another process has just done. A folder changes when a name in it comes,
 * goes or is given to another file. Any thread may call, and none waits for another.
 */
public final class FileBackedCache<T> {
    /** File times are coarse, so a folder that changed this recently could change again and keep its time. */
    static final Duration SETTLING = Duration.ofSeconds(2);

    private final InstantSource clock;
    private volatile @Nullable Found<T> last;

    public interface Search<T> {
        /** Tells the consumer of each path that the result depends on, whether it exists or not. */
        T run(Consumer<Path> consulted) throws IOException;
    }

    /** The device and the inode tell of a mount, and the time of change is one that no program can set. */
    private record Stamp(Map<String, Object> attributes) {
        static Stamp of(Path path) throws IOException {
            return new Stamp(Files.readAttributes(path, "unix:dev,ino,ctime"));
        }

        boolean isOlderThan(Instant time) {
            return attributes.get("ctime") instanceof FileTime changed
                    && changed.toInstant().isBefore(time);
        }
    }

    private record Found<T>(Object terms, Map<Path, Stamp> paths, T result) {
        boolean stands() {
            try {
                for (var path : paths.entrySet()) {
                    if (!Stamp.of(path.getKey()).equals(path.getValue())) {
                        return false;
                    }
                }
                return true;
            } catch (IOException gone) {
                return false;
            }
        }
    }

    public FileBackedCache() {
        this(InstantSource.system());
    }

    public FileBackedCache(InstantSource clock) {
        this.clock = clock;
    }

    /** The terms are whatever else the result depends on. */
    public T get(Object terms, Search<T> search) throws IOException {
        Found<T> known = last;
        if (known != null && known.terms().equals(terms) && known.stands()) {
            return known.result();
        }
        Trail trail = new Trail(clock.instant().minus(SETTLING));
        T result = search.run(trail::add);
        last = trail.settled ? new Found<>(terms, trail.paths, result) : null;
        return result;
    }

    public void forget() {
        last = null;
    }

    private static final class Trail {
        private final Instant settledBy;
        private final Map<Path, Stamp> paths = new HashMap<>();
        private boolean settled = true;

        Trail(Instant settledBy) {
            this.settledBy = settledBy;
        }

        /** The coming of a path that is missing will show in its parent. */
        void add(@Nullable Path path) {
            if (path == null) {
                settled = false;
            } else if (settled && !paths.containsKey(path)) {
                try {
                    Stamp stamp = Stamp.of(path);
                    paths.put(path, stamp);
                    settled = stamp.isOlderThan(settledBy);
                } catch (NoSuchFileException e) {
                    add(path.getParent());
                } catch (IOException e) {
                    settled = false;
                }
            }
        }
    }
}
