package io.kerf.nvml;

import static io.kerf.nvml.NvmlConstants.NVML_INIT_FLAG_NO_GPUS;

import com.sun.jna.Function;
import com.sun.jna.Library;
import com.sun.jna.NativeLibrary;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One {@code dlopen} and one {@code nvmlInit}, both undone when the last reference is released. Every call holds a
 * reference and no lock, so a call that hangs delays that and nothing else.
 */
final class LoadedLibrary {
    private static final System.Logger LOG = System.getLogger(LoadedLibrary.class.getName());

    /** Without JNA's default of RTLD_GLOBAL, under which an upgraded library would bind to its predecessor's symbols. */
    private static final int RTLD_LAZY = 1;

    private final NativeLibrary library;
    private final AtomicInteger references = new AtomicInteger(1);
    private final NvmlFunctions functions = functions(this::callRetained);
    private final Map<String, NativeEvents.Subscription> subscriptions = new ConcurrentHashMap<>();
    private final Map<String, Counters> counters = new ConcurrentHashMap<>();
    private final Map<String, Processes> processes = new ConcurrentHashMap<>();
    private final Set<String> logged;
    private final Optional<Object> inode;
    private final AtomicBoolean stuck = new AtomicBoolean();
    private volatile boolean over;

    private LoadedLibrary(NativeLibrary library, Path file, Set<String> logged) {
        this.logged = logged;
        this.inode = inode(file);
        this.library = library;
    }

    /** The caller holds the first reference. */
    static LoadedLibrary load(Path file, Set<String> logged) throws NvmlException {
        NativeLibrary library = open(file);
        LoadedLibrary loaded = new LoadedLibrary(library, file, logged);
        try {
            // Without the flag, initialisation fails while every GPU is bound to another kernel driver.
            loaded.functions.nvmlInitWithFlags(NVML_INIT_FLAG_NO_GPUS);
        } catch (NvmlException e) {
            library.close();
            throw e;
        }
        return loaded;
    }

    private static NativeLibrary open(Path file) throws NvmlException {
        // JNA shares one instance among equal options, and closing it closes it for all.
        Map<String, Object> options = Map.of(Library.OPTION_OPEN_FLAGS, RTLD_LAZY, "owner", UUID.randomUUID());
        try {
            return NativeLibrary.getInstance(file.toAbsolutePath().toString(), options);
        } catch (LinkageError e) {
            // Also JNA's failure to load its own native part, as from a temporary folder mounted noexec.
            throw new NvmlException("%s does not load: %s".formatted(file, loaderError(e)), e);
        }
    }

    /** JNA's message is a heading, the dynamic loader's own words, and then every other place where JNA looked. */
    private static String loaderError(LinkageError error) {
        String message = String.valueOf(error.getMessage());
        return message.lines().skip(1).findFirst().orElse(message);
    }

    NvmlFunctions functions() {
        return functions;
    }

    /** By the GPU's PCI address. Those that are left are freed before the shutdown. */
    Map<String, NativeEvents.Subscription> subscriptions() {
        return subscriptions;
    }

    /** Their samples belong to this copy of the library, and are freed with it. */
    Counters counters(String busId) {
        return counters.computeIfAbsent(busId, _ -> new Counters());
    }

    Processes processes(String busId) {
        return processes.computeIfAbsent(busId, _ -> new Processes());
    }

    OptionalQueries optional(String busId) {
        return new OptionalQueries(busId, logged);
    }

    boolean cameFrom(Path file) {
        return inode(file).equals(inode);
    }

    private static Optional<Object> inode(Path file) {
        try {
            return Optional.ofNullable(
                    Files.readAttributes(file, BasicFileAttributes.class).fileKey());
        } catch (IOException gone) {
            return Optional.empty();
        }
    }

    /** False if the last reference is gone already. */
    boolean retain() {
        return references.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    void release() {
        if (references.decrementAndGet() > 0) {
            return;
        }
        NvmlFunctions last = functions(this::call);
        subscriptions.values().forEach(each -> NativeEvents.free(last, each.set));
        counters.values().forEach(each -> each.freeAll(last));
        shutDown();
    }

    /** Tries again if the shutdown has failed. True once nothing is left to do. */
    boolean finishShutdown() {
        if (stuck.getAndSet(false)) {
            shutDown();
        }
        return over;
    }

    private void shutDown() {
        try {
            functions(this::call).nvmlShutdown();
            library.close();
            over = true;
        } catch (NvmlException e) {
            // The library may still run threads of its own, so it stays mapped.
            LOG.log(Level.WARNING, "NVML did not shut down: {0}", e.getMessage());
            over = e.is(ReturnCode.UNINITIALIZED);
            stuck.set(!over);
        }
    }

    private void callRetained(String name, Object @Nullable [] arguments) throws NvmlException {
        if (!retain()) {
            throw new NvmlException(name, ReturnCode.UNINITIALIZED.value());
        }
        try {
            call(name, arguments);
        } finally {
            release();
        }
    }

    /** Symbols are looked up one by one, so a driver that lacks one fails only the calls to it. */
    private void call(String name, Object @Nullable [] arguments) throws NvmlException {
        Function function;
        try {
            function = library.getFunction(name);
        } catch (UnsatisfiedLinkError e) {
            throw new NvmlException(name, ReturnCode.FUNCTION_NOT_FOUND.value());
        }
        int result = function.invokeInt(arguments);
        if (result != ReturnCode.SUCCESS.value()) {
            throw new NvmlException(name, result);
        }
    }

    private interface Caller {
        void call(String name, Object @Nullable [] arguments) throws NvmlException;
    }

    private static NvmlFunctions functions(Caller caller) {
        InvocationHandler handler = (proxy, method, arguments) -> {
            if (method.getDeclaringClass() == Object.class) {
                return method.invoke(caller, arguments);
            }
            caller.call(method.getName(), arguments);
            return null;
        };
        return (NvmlFunctions) Proxy.newProxyInstance(
                NvmlFunctions.class.getClassLoader(), new Class<?>[] {NvmlFunctions.class}, handler);
    }
}
