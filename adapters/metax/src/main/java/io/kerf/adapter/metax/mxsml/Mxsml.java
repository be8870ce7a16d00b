package io.kerf.adapter.metax.mxsml;

import com.sun.jna.Function;
import com.sun.jna.Library;
import com.sun.jna.NativeLibrary;
import io.kerf.adapter.metax.mxsml.MxsmlException.Code;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A loaded and initialized libmxsml. It knows the GPUs that were there when it was opened, and no later one. */
public final class Mxsml implements AutoCloseable {
    /** Without JNA's default of RTLD_GLOBAL, under which an upgraded library would bind to its predecessor's symbols. */
    private static final int RTLD_LAZY = 1;

    private static final int INIT_FLAG_REINIT = 1;

    /** MetaX's own exporter takes a larger count for a library that has not settled. */
    private static final int MAX_DEVICES = 64;

    private final NativeLibrary library;
    private final Functions functions;

    private Mxsml(NativeLibrary library) {
        this.library = library;
        InvocationHandler handler = (_, method, arguments) -> method.getDeclaringClass() == Object.class
                ? method.invoke(library, arguments)
                : call(method, arguments);
        this.functions = (Functions)
                Proxy.newProxyInstance(Functions.class.getClassLoader(), new Class<?>[] {Functions.class}, handler);
    }

    public static Mxsml open(Path file) throws MxsmlException {
        Mxsml opened = new Mxsml(load(file));
        try {
            opened.initialize();
            return opened;
        } catch (MxsmlException e) {
            opened.close();
            throw e;
        }
    }

    private static NativeLibrary load(Path file) throws MxsmlException {
        // JNA shares one instance among equal options, and closing it closes it for all.
        Map<String, Object> options = Map.of(Library.OPTION_OPEN_FLAGS, RTLD_LAZY, "owner", UUID.randomUUID());
        try {
            return NativeLibrary.getInstance(file.toAbsolutePath().toString(), options);
        } catch (LinkageError e) {
            // JNA's message is a heading, the dynamic loader's own words, and then every other place where it looked.
            String message = String.valueOf(e.getMessage());
            String cause = message.lines().skip(1).findFirst().orElse(message);
            throw new MxsmlException(Code.LOAD_DLL_FAILURE, "%s does not load: %s".formatted(file, cause));
        }
    }

    /** The loader may have kept the library since it was last closed, and a plain init then keeps the old GPUs. */
    private void initialize() throws MxsmlException {
        try {
            functions.mxSmlInitWithFlags(INIT_FLAG_REINIT);
        } catch (MxsmlException e) {
            e.rethrowUnlessUnsupported();
            functions.mxSmlInit();
        }
    }

    /** GPUs and virtual functions. A GPU that has been split by SR-IOV is not among them itself. */
    public List<Device> devices() throws MxsmlException {
        int count = functions.mxSmlGetDeviceCount();
        if (count < 0 || count > MAX_DEVICES) {
            throw new MxsmlException(
                    Code.NO_DEVICE,
                    "libmxsml counts %s devices, and the limit is %d"
                            .formatted(Integer.toUnsignedString(count), MAX_DEVICES));
        }
        return IntStream.range(0, count)
                .mapToObj(id -> new Device(functions, id))
                .toList();
    }

    /** Older libraries can show sGPUs but not make them. */
    public boolean makesSgpus() {
        try {
            library.getFunction("mxSmlCreateSgpu");
            return true;
        } catch (UnsatisfiedLinkError absent) {
            return false;
        }
    }

    /** Symbols are looked up one by one, so a library that lacks one fails only the calls to it. */
    private @Nullable Integer call(Method method, Object @Nullable [] arguments) throws MxsmlException {
        Function function;
        try {
            function = library.getFunction(method.getName());
        } catch (UnsatisfiedLinkError absent) {
            throw new MxsmlException(Code.OPERATION_NOT_SUPPORT, "this libmxsml has no " + method.getName());
        }
        int result = function.invokeInt(arguments);
        if (method.getReturnType() == int.class) {
            return result;
        }
        if (result != 0) {
            throw MxsmlException.returned(method.getName(), result);
        }
        return null;
    }

    /** The header has no call to shut down. No call may be running, and none may follow. */
    @Override
    public void close() {
        library.close();
    }
}
