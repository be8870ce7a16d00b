package io.kerf.contract;

import static java.lang.System.Logger.Level.ERROR;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import io.kerf.contract.GpuCallQueue.Call;
import io.kerf.contract.wire.Failures;
import io.kerf.contract.wire.Fields;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;

/** Gives a served adapter the calls that {@link Adapter} promises it, whoever calls and whenever they give up. */
final class Dispatcher {
    private static final System.Logger LOG = System.getLogger(Dispatcher.class.getName());

    private final GpuCallQueue work = new GpuCallQueue();
    private final GpuCallQueue readings = new GpuCallQueue();
    private final ReadWriteLock driver = new ReentrantReadWriteLock();

    /** Reads a request, which is the caller's fault if it fails, and then makes the call that it stands for. */
    static <T> void answer(StreamObserver<T> caller, Supplier<Call<T>> request) {
        Call<T> call;
        try {
            call = request.get();
        } catch (IllegalArgumentException e) {
            fail(caller, Status.INVALID_ARGUMENT, String.valueOf(e.getMessage()));
            return;
        }
        try {
            caller.onNext(call.run());
            caller.onCompleted();
        } catch (AdapterException e) {
            caller.onError(Failures.write(e).asException());
        } catch (RuntimeException | LinkageError e) {
            LOG.log(ERROR, "a call failed", e);
            fail(caller, Status.INTERNAL, "the adapter failed: " + e);
        }
    }

    private static void fail(StreamObserver<?> caller, Status status, String message) {
        caller.onError(status.withDescription(Fields.prose(message)).asException());
    }

    <T> Call<T> onGpu(PciAddress gpu, Call<T> call) {
        return () -> work.take(gpu, onDriver(call));
    }

    <T> Call<T> besideGpu(PciAddress gpu, Call<T> call) {
        return () -> readings.take(gpu, onDriver(call));
    }

    <T> Call<T> onDriver(Call<T> call) {
        return () -> {
            driver.readLock().lock();
            try {
                return call.run();
            } finally {
                driver.readLock().unlock();
            }
        };
    }

    /** Does not wait for the others to end, since every new call would then wait with it. */
    <T> Call<T> alone(Call<T> call) {
        return () -> {
            if (!driver.writeLock().tryLock()) {
                throw new AdapterException(Reason.BUSY, "a call to the driver is still running");
            }
            try {
                return call.run();
            } finally {
                driver.writeLock().unlock();
            }
        };
    }
}
