package io.mxbridge.model.internal;

import io.mxbridge.model.internal.schema.Schema;
import java.io.Serializable;
import java.util.Map;

/** All of a model but its weights, which is what its shards have in common. */
public record ModelHeader(Schema schema, ModelSettings settings, Map<String, String> notes) implements Serializable {
    public Objective objective() {
        return objective(schema, settings, true);
    }

    static Objective objective(Schema schema, ModelSettings settings, boolean robust) {
        return new Objective(
                schema.label(),
                settings.factors(),
                settings.l2(),
                settings.factorL2(),
                robust,
                StepLimiter.isActive(schema, settings));
    }
}
