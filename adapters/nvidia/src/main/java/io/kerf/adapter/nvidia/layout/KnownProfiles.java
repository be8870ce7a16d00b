package io.kerf.adapter.nvidia.layout;

import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.ProfileName.Variant;
import io.kerf.api.layout.PciModel;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The profiles of the GPUs that drivers before 550 serve, since those list none while MIG is off. Only names and
 * placements are given, which is all that checking a layout needs.
 */
public final class KnownProfiles {
    private KnownProfiles() {}

    public static List<Profile> of(PciModel model) {
        return switch (model.device()) {
            // A30
            case "20b7" ->
                List.of(
                        plain(1, 6, 1, 4),
                        media(plain(1, 6, 1, 4)),
                        plain(2, 12, 2, 2),
                        media(plain(2, 12, 2, 2)),
                        plain(4, 24, 4, 1));
            // A100 and A800 40GB
            case "20b0", "20b1", "20f1", "20f6" -> sevenSlices(5, 10, 20, 40);
            // A100, A800, H100 and H800 80GB
            case "20b2", "20b5", "20f3", "20f5", "2322", "2324", "2330", "2331" -> sevenSlices(10, 20, 40, 80);
            // H100 and H800 NVL
            case "2321", "233a" -> sevenSlices(12, 24, 47, 94);
            // H100 96GB, GH200, H20
            case "20b6", "2329", "233d", "2342" -> sevenSlices(12, 24, 48, 96);
            // H200
            case "2335", "233b" -> sevenSlices(18, 35, 71, 141);
            // GH200 144GB
            case "2348" -> sevenSlices(18, 36, 72, 144);
            default -> List.of();
        };
    }

    /** Takes the gigabytes in the names of the profiles that cover these parts of the memory. */
    private static List<Profile> sevenSlices(int eighth, int quarter, int half, int all) {
        return List.of(
                plain(1, eighth, 1, 7),
                media(plain(1, eighth, 1, 7)),
                plain(1, quarter, 2, 4),
                plain(2, quarter, 2, 3),
                plain(3, half, 4, 2),
                plain(4, half, 4, 1),
                plain(7, all, 8, 1));
    }

    private static Profile plain(int computeSlices, int gigabytes, int size, int places) {
        List<Integer> starts =
                IntStream.range(0, places).mapToObj(place -> place * size).toList();
        return new Profile(new ProfileName(computeSlices, gigabytes, Variant.PLAIN), 0, 0, size, starts, List.of(), 0);
    }

    private static Profile media(Profile plain) {
        var name = new ProfileName(plain.name().computeSlices(), plain.name().gigabytes(), Variant.MEDIA);
        return new Profile(name, 0, 0, plain.size(), plain.starts(), List.of("media"), 0);
    }
}
